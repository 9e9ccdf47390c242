"""What real endpoints do to the real client."""

import time

import pytest

from calib.agent.model import Model, NoAnswer

ASKED = [{"role": "user", "content": "a brief"}]


def ask(model=None, seconds=20):
    return (model or Model("m")).ask(ASKED, {"type": "object"}, 500, time.monotonic() + seconds)


def test_it_asks_for_the_schema_and_counts_the_tokens(endpoint):
    endpoint.says("{}")
    assert (ask().text, ask().tokens) == ("{}", 1000)
    assert endpoint.requests[0]["response_format"]["json_schema"]["schema"] == {"type": "object"}


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_endpoint_is_waited_for_and_then_given_up(endpoint, status):
    endpoint.says(endpoint.error(status, "slow down"), "{}", endpoint.error(status, "slow down"))
    assert ask().text == "{}"
    with pytest.raises(NoAnswer, match="slow down"):
        ask()
    assert len(endpoint.requests) == 2 + 4


def test_a_wait_that_the_endpoint_asks_for_cannot_pass_the_deadline(endpoint):
    endpoint.says(endpoint.error(429, "slow down", **{"retry-after-ms": "30000"}))
    with pytest.raises(NoAnswer, match=r"in time|slow down"):
        ask(seconds=0.5)
    assert len(endpoint.requests) <= 1


def test_an_endpoint_that_never_answers_is_left_at_the_deadline(endpoint):
    endpoint.says(lambda request: endpoint.closing.wait())
    with pytest.raises(NoAnswer, match="did not answer in time"):
        ask(seconds=0.3)


def test_a_server_without_structured_output_is_asked_for_less_once(endpoint):
    endpoint.says(
        lambda request: endpoint.error(400, "unknown field") if "response_format" in request else "{}"
    )
    model = Model("m")
    assert ask(model).text == ask(model).text == "{}"
    formats = [request.get("response_format", {}).get("type") for request in endpoint.requests]
    assert formats == ["json_schema", "json_object", None, None]


def test_an_older_server_gets_the_older_limit_and_keeps_its_schema(endpoint):
    endpoint.says(endpoint.error(400, "unsupported parameter: max_completion_tokens"), "{}")
    ask()
    assert (
        endpoint.requests[1]["max_tokens"] == 500 and "json_schema" in endpoint.requests[1]["response_format"]
    )


def test_a_request_that_is_always_refused_ends_with_the_servers_words(endpoint):
    endpoint.says(endpoint.error(400, "the context holds 512 tokens"))
    with pytest.raises(NoAnswer, match="the context holds 512 tokens"):
        ask()


@pytest.mark.parametrize(
    ("parts", "problem"),
    [
        ({"refusal": "I cannot"}, "refused: I cannot"),
        ({"finish_reason": "content_filter"}, "refused"),
        ({"finish_reason": "length"}, "cut off"),
    ],
)
def test_a_refusal_or_a_cut_off_reply_is_not_an_answer(endpoint, parts, problem):
    endpoint.says(endpoint.completion(None, **parts))
    assert problem in ask().problem


@pytest.mark.parametrize(
    "body", ["<html>a login page</html>", {}, {"choices": []}, {"choices": [{"message": 3}]}, []]
)
def test_a_reply_that_is_no_completion_is_named(endpoint, body):
    endpoint.says((200, body, {}))
    with pytest.raises(NoAnswer, match="not a chat completion"):
        ask()


def test_tokens_are_estimated_where_the_server_does_not_count(endpoint):
    endpoint.says((200, {"choices": [{"message": {"content": [{"type": "text", "text": "x" * 293}]}}]}, {}))
    assert ask().tokens == 100


def test_a_redirection_is_not_followed(endpoint):
    endpoint.says((307, "", {"location": f"http://127.0.0.1:{endpoint.server_port}/elsewhere"}), "{}")
    with pytest.raises(NoAnswer):
        ask()
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("address", ["", "localhost:8080", "http://"])
def test_without_an_address_no_client_is_made(monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    monkeypatch.setattr("openai.OpenAI", lambda **_: pytest.fail("it would use its default address"))
    with pytest.raises(NoAnswer, match="OPENAI_BASE_URL is not"):
        ask()


def test_a_local_server_needs_no_key(endpoint, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    endpoint.says("{}")
    assert ask().text == "{}"
