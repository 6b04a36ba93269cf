"""What real endpoints send, each through a loopback server and the whole engine."""

import json

from evaluation.models import Exchange
from tests.support import releases, runs
from tests.support.endpoint import LOW, Raw, completion, error

HIGH = '{"risk_level": "high"}'
AZURE = "The response was filtered due to the prompt triggering Azure OpenAI's content management policy."
GEMINI_LONG = "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576)."


def routed(status, raw):
    return error(status, "Provider returned error", code=400, metadata={"raw": raw, "provider_name": "Other"})


def choice(**fields):
    return Raw(200, {"choices": [fields]})


# Each with the call's outcome, the requests that it takes, and its level or words of its cause.
CASES = {
    "fenced": (completion(f"Here:\n```json\n{LOW}\n```"), "ok", 1, "low"),
    "null usage": (completion(usage=None), "ok", 1, "low"),
    "absurd usage": (completion(usage=(-1, 10**30)), "ok", 1, "low"),
    "list content": (completion([{"type": "text", "text": LOW[:5]}, {"text": LOW[5:]}]), "ok", 1, "low"),
    "NUL and surrogate": (completion(f"\0\ud800 {LOW}", model="m\0\udfff", id="\0"), "ok", 1, "low"),
    "raw bad bytes": (
        Raw(200, json.dumps(completion().body).encode().replace(b"served", b"\xff")),
        "ok",
        1,
        "low",
    ),
    "reasoning field": (completion(reasoning=HIGH), "ok", 1, "low"),
    "reasoning_content": (completion(reasoning_content=HIGH), "ok", 1, "low"),
    "think block": (completion(f"<think>{HIGH}</think>{LOW}"), "ok", 1, "low"),
    "closing tag alone": (completion(f"{HIGH}</think>{LOW}"), "ok", 1, "low"),
    "answer in thinking only": (completion(f"<think>{HIGH}</think>"), "unparsed", 1, "empty"),
    "thinking never closed": (completion(f"<think>{HIGH}"), "unparsed", 1, "empty"),
    "null content": (completion(None), "unparsed", 1, "empty"),
    "prose": (completion("It is hard to say."), "unparsed", 1, "no JSON object"),
    "budget spent thinking": (
        completion(None, "length", reasoning_content=HIGH),
        "truncated",
        1,
        "reasoning",
    ),
    "cut off after an answer": (completion(LOW, "length"), "truncated", 1, "token limit"),
    "refusal field": (completion(None, refusal="I cannot help."), "refused", 1, "refused"),
    "content_filter finish": (completion(LOW, "content_filter"), "refused", 1, "withheld"),
    "Azure's filter": (error(400, AZURE, code="content_filter"), "refused", 1, "content filter"),
    "Gemini's block": (choice(finish_reason="stop", index=0), "refused", 1, "withheld"),
    "moderation 403": (error(403, "Your input was flagged by moderation"), "refused", 1, "content filter"),
    "prompt too long": (
        error(400, "the request exceeds the available context size"),
        "failed",
        1,
        "too long",
    ),
    "error as a list": (
        Raw(400, [{"error": {"message": "Unknown name"}}]),
        "failed",
        1,
        "said: Unknown name",
    ),
    "answer in an error": (error(400, LOW), "failed", 1, "rejected"),
    "too large to keep": (completion(" " * 4_000_000 + LOW), "failed", 1, "too large"),
    "error in a 200": (Raw(200, {"error": {"message": LOW}}), "failed", 5, "error in place of a reply"),
    "empty choices": (Raw(200, {"choices": []}), "failed", 5, "no reply"),
    "web page": (Raw(200, "<html>Sign in</html>", {"Content-Type": "text/html"}), "failed", 5, "a web page"),
    "broken JSON": (Raw(200, '{"choices": [{"mess\0'), "failed", 5, "not the JSON"),
    "deep JSON": (Raw(200, "[" * 100_000), "failed", 5, "not the JSON"),
    "server fault": (error(500, "Oops"), "failed", 5, "HTTP 500"),
    "DeepSeek short of resources": (
        completion(LOW, "insufficient_system_resource"),
        "failed",
        5,
        "part of the way",
    ),
    "vLLM's abort": (completion(LOW, "abort"), "failed", 5, "said: abort"),
    "aborted": (completion(LOW, "aborted"), "failed", 5, "part of the way"),
    "an unheard-of finish": (completion(LOW, "preempted"), "failed", 5, "said: preempted"),
    "no finish reason": (completion(LOW, None), "ok", 1, "low"),
    "TGI's finish": (completion(LOW, "eos_token"), "ok", 1, "low"),
    "Gemini's recitation": (completion(LOW, "RECITATION"), "refused", 1, "withheld"),
    "DeepSeek's filter": (error(400, "Content Exists Risk"), "refused", 1, "content filter"),
    "Gemini's overflow": (Raw(400, [{"error": {"message": GEMINI_LONG}}]), "failed", 1, "too long"),
    "a filter behind OpenRouter": (
        routed(400, json.dumps({"error": {"message": AZURE}})),
        "refused",
        1,
        "filter",
    ),
    "a list behind OpenRouter": (routed(400, [{"error": {"message": GEMINI_LONG}}]), "failed", 1, "too long"),
    "words behind OpenRouter": (routed(200, "Content Exists Risk"), "refused", 1, "content filter"),
    "the limit as an error": (
        error(400, "max_tokens or model output limit was reached"),
        "truncated",
        1,
        "limit",
    ),
    "a limit too high": (
        error(400, "max_tokens is too large: 2048"),
        "failed",
        1,
        "more than this model allows",
    ),
    "Mistral's thinking": (completion(f"[THINK]{HIGH}[/THINK]{LOW}"), "ok", 1, "low"),
    "MedGemma's thinking": (completion(f"<unused94>thought {HIGH}<unused95>{LOW}"), "ok", 1, "low"),
    "harmony without tokens": (completion(f"analysis{HIGH}assistantfinal{LOW}"), "ok", 1, "low"),
    "hangs up": (Raw(None), "failed", 5, "connection broke"),
}


def test_each_kind_of_response_has_its_outcome_and_no_more_tries_than_it_deserves(server):
    def case_of(request):
        return request.prompt.split("@@")[1]

    server.answer = lambda request: CASES[case_of(request)][0]
    rows = [{"id": name, "messages": [{"role": "user", "content": f"@@{name}@@"}]} for name in CASES]
    run = runs.worked(releases.release(rows), runs.endpoint(server))
    asked = [case_of(request) for request in server.requests]
    assert (run.state, run.calls.count()) == ("finished", len(CASES))
    for call in run.calls.select_related("item", "exchange"):
        name = call.item.external_id
        _, outcome, tries, detail = CASES[name]
        assert (name, call.outcome, asked.count(name)) == (name, outcome, tries)
        if outcome == "ok":
            assert call.answer == {"risk_level": detail}, name
        else:
            assert call.answer is None, name
            assert detail in call.exchange.cause, name


def test_a_call_keeps_its_request_reply_served_model_and_usage(server):
    server.answer = completion(usage=(1000, 50), model="big-2031-01", id="abc")
    run = runs.worked(releases.of_levels("low"), runs.endpoint(server, input_price=2, output_price=10))
    call, exchange = run.calls.get(), Exchange.objects.get()
    assert (
        exchange.parameters | {"messages": json.loads(exchange.messages.content)} == server.requests[0].body
    )
    assert json.loads(exchange.body) == server.answer.body
    assert (call.served_model, call.input_tokens, call.output_tokens) == ("big-2031-01", 1000, 50)
    assert call.cost == run.spent == 0.0025
