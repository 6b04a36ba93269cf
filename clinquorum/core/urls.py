from allauth.account import views as allauth
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as recovery_codes
from django.urls import path, reverse_lazy
from drf_spectacular.views import SpectacularAPIView

from clinquorum.core.access import allow, before_second_factor, public
from clinquorum.core.roles import Permission
from clinquorum.core.views import account, joining, people, second_factor, sign_in, single_sign_on

own = allow(Permission.OWN_ACCOUNT)
change_password = allauth.PasswordChangeView.as_view(success_url=reverse_lazy("account"))

urlpatterns = [
    path("accounts/login/", public(allauth.LoginView.as_view()), name="account_login"),
    path(
        "accounts/logout/", before_second_factor(public(allauth.LogoutView.as_view())), name="account_logout"
    ),
    path("accounts/inactive/", public(allauth.AccountInactiveView.as_view()), name="account_inactive"),
    path("accounts/password/change/", own(change_password), name="account_change_password"),
    path("accounts/password/forgotten/", sign_in.forgotten_password, name="forgotten_password"),
    path(
        "accounts/password/confirm/",
        before_second_factor(own(allauth.ReauthenticateView.as_view())),
        name="account_reauthenticate",
    ),
    path("accounts/code/", public(second_factor.AskForCode.as_view()), name="mfa_authenticate"),
    path("accounts/sso/", single_sign_on.start, name="sso_start"),
    path("accounts/sso/callback/", single_sign_on.callback, name="sso_callback"),
    path("accounts/once/<slug:secret>/", single_sign_on.way_back_in, name="way_back_in"),
    path("account/clock/", sign_in.session_clock, name="session_clock"),
    path("account/two-factor/", own(mfa.IndexView.as_view()), name="mfa_index"),
    path(
        "account/two-factor/on/",
        before_second_factor(own(second_factor.TurnOn.as_view())),
        name="mfa_activate_totp",
    ),
    path("account/two-factor/off/", own(second_factor.TurnOff.as_view()), name="mfa_deactivate_totp"),
    path(
        "account/recovery-codes/",
        own(recovery_codes.ViewRecoveryCodesView.as_view()),
        name="mfa_view_recovery_codes",
    ),
    path(
        "account/recovery-codes/new/",
        own(second_factor.NewRecoveryCodes.as_view()),
        name="mfa_generate_recovery_codes",
    ),
    path(
        "account/recovery-codes/download/",
        own(recovery_codes.DownloadRecoveryCodesView.as_view()),
        name="mfa_download_recovery_codes",
    ),
    path("setup/<slug:secret>/", joining.join, name="setup"),
    path("join/<slug:secret>/", joining.join, name="join"),
    path("account/", account.account, name="account"),
    path("account/tokens/<int:token_id>/revoke/", account.revoke_token, name="revoke_token"),
    path("people/", people.people, name="people"),
    path("people/<int:user_id>/", people.person, name="person"),
    path("people/<int:user_id>/correct/", people.correct_person, name="correct_person"),
    path("people/<int:user_id>/link/", people.new_link, name="new_link"),
    path("people/<int:user_id>/two-factor/reset/", people.reset_second_factor, name="reset_second_factor"),
    path("people/sign-in/", sign_in.policy, name="sign_in_policy"),
    path("people/sign-in/test-email/", sign_in.try_mail, name="try_mail"),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="api_schema"),
]
