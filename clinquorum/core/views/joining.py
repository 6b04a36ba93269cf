"""The pages behind one-time links: the first admin's, and everyone else's."""

from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.contrib.auth import logout, password_validation
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from clinquorum.core import credentials, letters, signin, single_sign_on
from clinquorum.core.access import before_second_factor, public
from clinquorum.core.forms import refusals_on


class JoinForm(forms.Form):
    name = forms.CharField(label="Your name", max_length=150)
    email = forms.EmailField(label="Email", help_text="You sign in with it.")
    password = forms.CharField(
        strip=False,
        help_text="At least 10 characters.",
        validators=[password_validation.validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    password_again = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_password_again(self) -> Any:
        if self.cleaned_data["password_again"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return self.cleaned_data["password_again"]


@before_second_factor
@public
def join(request: HttpRequest, secret: str) -> HttpResponse:
    link = credentials.find_link(secret)
    if link is None:
        return render(request, "core/link_spent.html", status=404)
    if link.user and single_sign_on.required():
        welcome = "" if link.user.has_usable_password() else letters.invitation(link.user)
        return render(request, "core/join.html", {"title": "Sign in", "invitation": welcome, "link": link})
    initial = {"name": link.user.name, "email": link.user.email} if link.user else {}
    form = JoinForm(request.POST or None, initial=initial)
    form.fields["email"].disabled = link.user is not None
    returning = link.user is not None and link.user.has_usable_password()
    if link.user and returning:
        # The link alone, without the second factor, changes nothing but the password.
        del form.fields["name"]
    if form.is_valid():
        with refusals_on(form):
            entered = initial | form.cleaned_data
            user = credentials.use_link(
                link=link, name=entered["name"], email=entered["email"], password=entered["password"]
            )
            signin.forgive_failures(request, user)
            logout(request)
            # It asks for the second factor, as signing in with a password does.
            way_in = {single_sign_on.WAY_IN: single_sign_on.SERVER} if single_sign_on.required() else {}
            response: HttpResponse = perform_login(request, user, signal_kwargs=way_in)
            return response
    title = "Choose a new password" if returning else "Set up your sign-in"
    context = {
        "form": form,
        "link": link,
        "title": title if link.user else "Create the first admin",
        "invitation": letters.invitation(link.user) if link.user and not returning else "",
    }
    return render(request, "core/join.html", context)
