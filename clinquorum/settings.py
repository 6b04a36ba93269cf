"""Settings, all taken from the environment. docs/deployment.md lists the variables."""

import gc
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs

from clinquorum import __version__, environment
from clinquorum.core import data_folder, logs
from clinquorum.core.errors import Refusal

# NumPy would spread a report over every core, which is no quicker and leaves none for clinicians.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# At the default of 700, bulk work spends a fifth of its time looking for cycles that it does not make.
gc.set_threshold(50_000)

# A wheel holds the templates and static files inside the package; a checkout holds them beside it.
PACKAGE_DIR = Path(__file__).resolve().parent
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DEMO = environment.flag("CLINQUORUM_DEMO")
DATA_DIR = Path(environment.text("CLINQUORUM_DATA_DIR") or platformdirs.user_data_dir("clinquorum"))
DATA_DIR = DATA_DIR.expanduser().resolve()
if DEMO:
    DATA_DIR /= "demo"
_stored_key = data_folder.prepare(DATA_DIR)
_given_key = environment.text("CLINQUORUM_SECRET_KEY")
SECRET_KEY, SECRET_KEY_IS_GIVEN = _given_key or _stored_key, bool(_given_key)
if _given_key.isspace():
    raise Refusal("CLINQUORUM_SECRET_KEY is blank. Give it the key, or unset it.")
if not SECRET_KEY:
    raise Refusal(
        f"The secret key in {DATA_DIR / data_folder.KEY_FILE} is empty. Put it back: a backup holds it in "
        "its manifest.json. If it is lost for good, delete that file and run `clinquorum accept_secret_key`."
    )
DEBUG = environment.flag("CLINQUORUM_DEBUG")

# The address at which people reach this installation, where that is not the one it listens on.
PUBLIC_URL = environment.text("CLINQUORUM_URL").rstrip("/")
_more_hosts = environment.text("CLINQUORUM_ALLOWED_HOSTS").replace(",", " ").split()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_more_hosts]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https://")
if SECURE_SSL_REDIRECT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Cookies ignore the port, so the demo and a real installation on one machine need different names.
SESSION_COOKIE_NAME = "demo_sessionid" if DEMO else "sessionid"
# How many proxies add to X-Forwarded-For. ClinQuorum speaks no TLS, so an https address means at least one.
PROXIES = environment.count("CLINQUORUM_PROXIES", default=int(PUBLIC_URL.startswith("https://")))
CSRF_FAILURE_VIEW = "clinquorum.core.error_pages.stale_form"

# The demo never touches a configured database or broker.
_database_url = "" if DEMO else environment.text("DATABASE_URL")
_database: dict[str, Any] = (
    environment.database(_database_url)
    if _database_url
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "clinquorum.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "clinquorum.core.sqlite3"
    _database["OPTIONS"] = {
        # The cache, in KB, holds the items of a large study. The default reads each page again and again.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; "
        "PRAGMA cache_size=-24000",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
else:
    # Only the statements of `core.compiled` are ever prepared.
    _database["OPTIONS"] = {"connect_timeout": 5, "prepare_threshold": 2, **_database.get("OPTIONS", {})}
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_broker_url = "" if DEMO else environment.text("CELERY_BROKER_URL")
BROKER_FILE = None if _broker_url else DATA_DIR / "broker.sqlite3"
BROKER_ADDRESS = _broker_url or f"sqla+sqlite:///{BROKER_FILE}"

# Such as smtp+tls://user:password@mail.example.org:587. Without it, nothing is ever sent.
MAIL_ENABLED = bool(environment.text("EMAIL_URL")) and not DEMO
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
if MAIL_ENABLED:
    if not PUBLIC_URL:
        raise Refusal("EMAIL_URL needs CLINQUORUM_URL too, for the links in the messages.")
    vars().update(environment.mail_server(environment.text("EMAIL_URL")))
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = environment.text("CLINQUORUM_EMAIL_FROM", f"clinquorum@{urlsplit(PUBLIC_URL).hostname}")

INSTALLED_APPS = [
    "clinquorum.ops",
    "clinquorum.demo",
    "evaluation",
    "benchmarks",
    "annotation",
    "clinquorum.core",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
]
SINGLE_SIGN_ON = {} if DEMO else environment.single_sign_on(PUBLIC_URL)
if SINGLE_SIGN_ON:
    INSTALLED_APPS.append("allauth.socialaccount")
# Only its client is used. Without its tables, a database and a backup are the same with it and without.
MIGRATION_MODULES = {"socialaccount": None}
MIDDLEWARE = [
    "clinquorum.core.middleware.ApiErrorsMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "clinquorum.core.middleware.PrivatePagesMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "clinquorum.core.middleware.AccessMiddleware",
    "clinquorum.core.resending.ResendingMiddleware",
]
ROOT_URLCONF = "clinquorum.urls"
WSGI_APPLICATION = "clinquorum.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "clinquorum.core.reporting.tags",
                "clinquorum.core.resending",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "clinquorum.core.pages.site_context",
            ],
        },
    }
]
FORM_RENDERER = "clinquorum.core.forms.Renderer"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# Served from where they are installed, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

AUTH_USER_MODEL = "core.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "clinquorum.core.signin.InvitationOnlyAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
# Hospital machines are shared, so a sign-in ends with the browser.
ACCOUNT_SESSION_REMEMBER = False
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
# How long an abandoned session's row is kept. It is longer than the longest idle timeout.
SESSION_COOKIE_AGE = 24 * 60 * 60
# A whole panel may sign in from one address at once, so only failures are counted.
ACCOUNT_RATE_LIMITS = {
    "login": None,
    "login_failed": "30/m/ip,5/5m/key",
    "reset_password": "20/m/ip,3/15m/key",
}
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "core_cacheentry",
        # Culling would forget failures that still count. The sweeper removes those that have expired.
        "OPTIONS": {"MAX_ENTRIES": 1_000_000},
    },
    # For `{% cache %}`, which holds codebooks' blank forms: never a conversation or an answer.
    "template_fragments": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}
ACCOUNT_REAUTHENTICATION_METHODS = ["password"]
MFA_ADAPTER = "clinquorum.core.second_factor.Adapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "ClinQuorum demo" if DEMO else "ClinQuorum"
# The codes just before and after count too, for slow typing and for phones whose clocks are off.
MFA_TOTP_TOLERANCE = 1
# Accounts are by invitation, so no one can have claimed another's address.
MFA_ALLOW_UNVERIFIED_EMAIL = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["clinquorum.core.api.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["clinquorum.core.api.DeclaredPermission"],
    "DEFAULT_PARSER_CLASSES": ["clinquorum.core.api.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "clinquorum.core.api.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "ClinQuorum",
    "VERSION": __version__,
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "clinquorum.core.api_schema.complete",
    ],
}

LANGUAGE_CODE = "en-gb"
TIME_ZONE = environment.text("CLINQUORUM_TIME_ZONE", "UTC")
USE_I18N = False
FORMAT_MODULE_PATH = "clinquorum.formats"

LOGGING_CONFIG = "clinquorum.core.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "discreet": {"()": "clinquorum.core.logs.Formatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain" if DEBUG else "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"filters": [logs.worth_logging]},
        # These two bring handlers of their own, which would write errors' messages.
        "django": {"handlers": [], "level": "ERROR"},
        "_granian": {"handlers": [], "level": "ERROR", "propagate": True},
    },
}
