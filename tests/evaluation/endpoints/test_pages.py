import pytest

from clinquorum.core.models import AuditEvent
from evaluation.endpoints import keys
from evaluation.models import Endpoint, Run
from tests.support import make, releases, runs
from tests.support.endpoint import Server, completion, error

KEY = "sk-a-secret-key"


@pytest.fixture
def save(server, admin):
    browser = make.browser_for(admin)
    usual = {"base_url": server.url, "model": "small", "max_tokens": 500, "token_parameter": "max_tokens"}
    usual |= {"takes_temperature": "on", "concurrency": 4, "timeout": 60}

    def save(endpoint=None, **fields):
        return browser.post(
            f"/endpoints/{endpoint.pk if endpoint else 'new'}/", usual | fields, follow=True
        ).text

    save.browser = browser
    return save


def test_a_key_is_stored_encrypted_sent_to_its_endpoint_and_never_shown(server, save, admin):
    pages = [save(api_key=KEY, base_url=f"{server.url}/chat/completions", test="")]
    endpoint = Endpoint.objects.get()
    assert "small is saved, and works. It answered as served-1" in pages[0]
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    server.answer = error(401, f"Incorrect API key provided: {KEY}")
    pages += [save(endpoint, test=""), save(endpoint, api_key=KEY, timeout="soon")]
    assert "did not work. The API key was not accepted" in pages[1]
    assert "Enter the key again" in pages[2]
    pages += [save.browser.get(f"/endpoints/{endpoint.pk}/").text]
    pages += [make.api_for(admin).get("/api/v1/endpoints/").text, str(list(AuditEvent.objects.values()))]
    assert not any(secret in page for page in pages for secret in (KEY, endpoint.sealed_key))
    assert KEY not in str(list(Endpoint.objects.values()))
    assert keys.unseal(Endpoint.objects.get().sealed_key) == KEY
    save(endpoint, forget_key="on")
    assert Endpoint.objects.get().sealed_key == ""


def test_neither_the_key_nor_the_approval_follows_an_endpoint_to_a_new_address(save):
    save(api_key=KEY, approved_for_real="on")
    endpoint = Endpoint.objects.get()
    with Server() as other:
        moved = {"base_url": other.url, "approved_for_real": "on", "test": ""}
        assert "never sent to a new address" in save(endpoint, **moved)
        assert "must be approved for real conversations again" in save(endpoint, api_key="new-key", **moved)
    assert {request.headers["authorization"] for request in other.requests} == {"Bearer new-key"}
    assert not Endpoint.objects.get().approved_for_real


def test_bad_settings_are_named_and_not_saved(server, save):
    save()
    for fields, message in [
        ({}, "Another endpoint has this name"),
        ({"name": "Keyword baseline"}, "kept for the built-in baseline"),
        ({"base_url": "nowhere"}, "Give an address"),
        ({"base_url": server.url.replace("//", "//me:secret@")}, "cannot hold a password"),
        ({"api_key": "two words"}, "A key has no spaces"),
        ({"input_price": 1}, "Give both prices"),
        ({"concurrency": 0}, "greater than or equal to 1"),
    ]:
        assert message in save(**fields)
    assert Endpoint.objects.count() == 1


def test_the_test_finds_the_token_parameter_and_what_is_rejected_or_ignored(server, save):
    def fussy(request):
        unknown = next((name for name in ("max_tokens", "temperature") if name in request.body), None)
        return error(400, f"Unsupported parameter: '{unknown}'") if unknown else completion("1, 2", "length")

    server.answer = fussy
    page = save(test="")
    assert "now set to max_completion_tokens" in page
    assert "rejects temperature 0" in page
    endpoint = Endpoint.objects.get(token_parameter="max_completion_tokens")
    server.answer = completion("1, 2, 3", usage=(20, 120))
    page = save.browser.post("/endpoints/", {"test": endpoint.pk}, follow=True).text
    assert "It ignored max_completion_tokens" in page


def test_a_model_with_replies_keeps_its_id_and_removal_keeps_its_results(server, save):
    save(api_key=KEY)
    endpoint, release = Endpoint.objects.get(), releases.of_levels("low")
    done = runs.worked(release, endpoint)
    assert "Register another endpoint" in save(endpoint, model="large")
    waiting = runs.start(release, endpoint)
    save(endpoint, remove="")
    make.run_jobs()
    assert "has been removed" in Run.objects.get(pk=waiting.pk).cause
    assert (runs.outcomes(done), len(server.requests), Endpoint.objects.get().sealed_key) == (["ok"], 1, "")
    assert "small is saved" in save()
