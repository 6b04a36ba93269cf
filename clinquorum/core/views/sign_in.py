"""The installation's rules for signing in, a forgotten password, and the clock that pages watch."""

from allauth.core import ratelimit
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from clinquorum.core import credentials, mail, second_factor, sessions, shown, single_sign_on
from clinquorum.core.access import Request, allow, before_second_factor, public
from clinquorum.core.forms import refusals_on
from clinquorum.core.models import SignInPolicy, User
from clinquorum.core.roles import Permission


class PolicyForm(shown.ShownForm):
    needs_second_factor = forms.BooleanField(
        label="Require two-factor sign-in",
        required=False,
        help_text="Anyone without it must set it up before they can go on. API tokens keep working.",
    )
    idle_minutes = forms.IntegerField(
        label="Minutes until an idle person is signed out",
        min_value=5,
        max_value=720,
        help_text="From 5 to 720. Typing, clicking and scrolling count as activity. Drafts are kept.",
    )


class ForgottenForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "email"}))


@allow(Permission.MANAGE_PEOPLE)
def policy(request: Request) -> HttpResponse:
    form = PolicyForm(request.POST or None, initial=vars(SignInPolicy.current()))
    if form.is_valid():
        with refusals_on(form):
            second_factor.set_policy(actor=request.user, **form.cleaned_data)
            messages.success(request, "Saved. The rules apply at once, to everyone.")
            return redirect("sign_in_policy")
    active = User.objects.filter(is_active=True)
    context = {
        "form": form,
        "people": active.count(),
        "with_second_factor": active.filter(pk__in=second_factor.holders()).count(),
    }
    return render(request, "core/sign_in_policy.html", context)


@allow(Permission.MANAGE_PEOPLE)
@require_POST
def try_mail(request: Request) -> HttpResponse:
    if fault := mail.send_test(request.user.email):
        messages.error(request, f"The test was not sent. {fault}")
    else:
        messages.success(
            request, f"The mail server took a test for {request.user.email}. See that it arrives."
        )
    return redirect("sign_in_policy")


@public
def forgotten_password(request: HttpRequest) -> HttpResponse:
    if single_sign_on.required():
        return redirect("account_login")
    form = ForgottenForm(request.POST or None)
    asked = mail.enabled() and form.is_valid()
    if asked:
        email = form.cleaned_data["email"].lower()
        if not ratelimit.consume(request, action="reset_password", key=email):
            return render(request, "429.html", status=429)
        credentials.ask_for_reset(email)
    return render(request, "account/forgotten_password.html", {"form": form, "asked": asked})


@before_second_factor
@allow(Permission.OWN_ACCOUNT)
def session_clock(request: Request) -> HttpResponse:
    """How long this sign-in has left. A post says that someone is at the keyboard."""
    if request.method == "POST":
        sessions.note_activity(request)
    left = sessions.seconds_left(request, SignInPolicy.current())
    return JsonResponse({"user": request.user.pk, "seconds_left": left})
