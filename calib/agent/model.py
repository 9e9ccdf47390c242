"""Asks a model at any endpoint that speaks OpenAI's chat completions."""

import json
import os
import time
from collections.abc import Sequence
from concurrent.futures import Future
from concurrent.futures import TimeoutError as NotDone
from dataclasses import dataclass
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from calib.core.errors import MissingTool

# The client retries rate limits, server errors and lost connections, and waits as Retry-After says.
RETRIES = 3
CHARACTERS_A_TOKEN = 3  # on the low side, for servers that do not count
SHORTEST_KEY = 6  # a shorter one is a placeholder, and hiding it would damage the text
# What is asked for, best first. A server that refuses one is asked for the next.
FORMATS = ("json_schema", "json_object", "")
LIMITS = ("max_completion_tokens", "max_tokens", "")
CHECK = "check OPENAI_BASE_URL, OPENAI_API_KEY and the model's name"

Messages = Sequence[dict[str, str]]


class NoAnswer(MissingTool):
    """The endpoint cannot be used, or took too long.

    Its own words, which are `quoted`, may name its host or an account, so a result holds only the `summary`.
    """

    def __init__(self, summary: str, remedy: str, quoted: str = "") -> None:
        super().__init__(f"{summary}: {quoted}" if quoted else summary, remedy)
        self.summary = summary


@dataclass(frozen=True)
class Reply:
    """With a `problem`, its text is not an answer."""

    text: str
    tokens: int
    problem: str = ""


def chosen_model(named: str) -> str:
    """Empty if the user has configured none."""
    return named or os.environ.get("CALIB_MODEL", "").strip()


def estimated_tokens(*texts: str) -> int:
    return sum(map(len, texts)) // CHARACTERS_A_TOKEN


class Model:
    def __init__(self, name: str) -> None:
        self.name = name
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._formats, self._limits = list(FORMATS), list(LIMITS)

    def ask(self, messages: Messages, schema: dict[str, Any], most_tokens: int, deadline: float) -> Reply:
        """`deadline` is on time.monotonic's clock. Raises NoAnswer."""
        import openai

        while True:
            request: dict[str, Any] = {"model": self.name, "messages": messages}
            if form := self._formats[0]:
                strict = {"json_schema": {"name": "fill", "strict": True, "schema": schema}}
                request["response_format"] = {"type": form, **(strict if form == "json_schema" else {})}
            if limit := self._limits[0]:
                request[limit] = most_tokens
            try:
                return self._reply(self._send(request, deadline), messages)
            except openai.APIStatusError as error:
                if not self._ask_for_less(error.status_code, error.message):
                    waited = " after waiting" if error.status_code == 429 else ""
                    said = self._hidden(error.message)[:400]
                    raise NoAnswer(f"the endpoint refused{waited}", CHECK, said) from None
            except (NotDone, openai.APITimeoutError):
                raise NoAnswer("the model did not answer in time", "raise `time` in agent(...)") from None
            except openai.OpenAIError as error:
                cause = self._hidden(f"{error} {error.__cause__ or ''}").strip()
                raise NoAnswer("the endpoint cannot be reached", CHECK, cause[:400]) from None

    def _ask_for_less(self, status: int, said: str) -> bool:
        if status not in (400, 422) and not (
            status >= 500 and ("response_format" in said or "schema" in said)
        ):
            return False
        about_length = "token" in said and "schema" not in said
        left = [each for each in (self._formats, self._limits)[:: -1 if about_length else 1] if len(each) > 1]
        if left:
            del left[0][0]
        return bool(left)

    def _send(self, request: dict[str, Any], deadline: float) -> str:
        """The client's time-out is for each read, and its waits are apart, so a thread holds the deadline."""
        import openai

        seconds, answer = max(0.001, deadline - time.monotonic()), Future[str]()
        client = openai.OpenAI(
            base_url=_address(),
            api_key=self._usable_key(),
            timeout=seconds,
            max_retries=RETRIES,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

        def call() -> None:
            try:
                answer.set_result(client.chat.completions.with_raw_response.create(**request).text)
            except Exception as error:
                answer.set_exception(error)

        with client:
            Thread(target=call, daemon=True).start()
            return answer.result(seconds)

    def _reply(self, body: str, messages: Messages) -> Reply:
        """The client does not validate what comes back, so it is read here as plain JSON."""
        try:
            document = json.loads(body)
            choice = document["choices"][0]
            content, refusal = choice["message"].get("content") or "", choice["message"].get("refusal")
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
            counted = (document.get("usage") or {}).get("total_tokens")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            said = repr(self._hidden(body)[:200])
            raise NoAnswer("the endpoint's reply is not a chat completion", CHECK, said) from None
        if type(counted) is not int or counted <= 0:
            counted = estimated_tokens(text, *(each["content"] for each in messages))
        problem = ""
        if refusal or choice.get("finish_reason") == "content_filter":
            problem = (
                f"the model refused: {self._hidden(str(refusal or 'a content filter stopped it'))[:300]}"
            )
        elif choice.get("finish_reason") == "length":
            problem = "the reply was cut off at its limit of tokens"
        return Reply(self._hidden(text), counted, problem)

    def _usable_key(self) -> str:
        if not (self._key.isascii() and self._key.isprintable()):
            raise NoAnswer("OPENAI_API_KEY holds a character that no key has", "copy it again")
        return self._key or "none"  # a local server needs none, and the client needs one

    def _hidden(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        return text.replace(self._key, "[the key]") if len(self._key) >= SHORTEST_KEY else text


def _address() -> str:
    """Never the client's default: a brief, with the user's manuals in it, goes only where the user said."""
    address = os.environ.get("OPENAI_BASE_URL", "").strip()
    try:
        parts = urlsplit(address)
        usable = (
            parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and address.isprintable()
        )
    except ValueError:
        usable = False
    if not usable:
        cause = "is not an http or https address" if address else "is not set"
        raise NoAnswer(f"OPENAI_BASE_URL {cause}", "set it to the endpoint, as in http://localhost:8080/v1")
    return address
