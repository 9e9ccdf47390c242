"""moto on loopback, behind a front that adds what moto lacks: synthetic prices, short pages, and failures."""

import base64
import io
import json
import logging
import os
import re
import subprocess
import threading
from collections import Counter, defaultdict
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode

from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

SYNTHETIC_PRICE = 0.25
PLAIN_IMAGE = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
SYSTEM_COMMANDS = ("shutdown", "poweroff", "dnf", "apt-get", "systemctl")


def ec2_error(status, code):
    error = f"<Error><Code>{code}</Code><Message>a synthetic failure</Message></Error>"
    return Response(f"<Response><Errors>{error}</Errors></Response>", status)


class Front:
    """`failures` holds, for each action, the responses that come before moto's own."""

    def __init__(self):
        self._moto, self._lock = DomainDispatcherApplication(create_backend_app), threading.Lock()
        self.reset()

    def reset(self):
        self.calls, self.failures, self.launches, self.parameters = Counter(), defaultdict(list), [], []
        self.page_size, self.reason, self.on_launch = 0, "", lambda launch: None

    def __call__(self, environ, start_response):
        request = Request(environ)
        body = request.get_data()
        is_query = request.mimetype == "application/x-www-form-urlencoded" and request.method == "POST"
        form = dict(parse_qsl(body.decode())) if is_query else {}
        action = form.get("Action") or request.headers.get("X-Amz-Target", request.method).rpartition(".")[2]
        self.calls[action] += 1
        if self.failures[action]:
            return self.failures[action].pop(0)(environ, start_response)
        if action == "GetProducts":
            return _prices(json.loads(body))(environ, start_response)
        if action == "GetParameter":  # moto has no image for GPUs
            self.parameters.append(name := json.loads(body)["Name"])
            body = json.dumps({"Name": PLAIN_IMAGE if "deeplearning" in name else name}).encode()
        if self.page_size and action == "DescribeInstances":
            body = urlencode({**form, "MaxResults": self.page_size}).encode()
        if self.page_size and "list-type" in request.args:
            environ["QUERY_STRING"] += f"&max-keys={self.page_size}"
        environ = {key: held for key, held in environ.items() if key != "werkzeug.request"}
        environ |= {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        with self._lock:  # moto is not made for threads
            response = Response.from_app(self._moto, environ, buffered=True)
        if self.reason and action == "DescribeInstances":
            response.set_data(response.get_data(True).replace("Client.UserInitiatedShutdown", self.reason))
        if action == "RunInstances" and response.status_code == 200:
            made = re.search(r"<instanceId>(.*?)<", response.get_data(True))[1]
            self.launches.append({**form, "id": made, "script": base64.b64decode(form["UserData"]).decode()})
            self.on_launch(self.launches[-1])
        return response(environ, start_response)


def _prices(asked):
    """The first page is empty, as AWS's may be."""
    if "NextToken" not in asked:
        return Response(json.dumps({"PriceList": [], "NextToken": "next"}))
    dimension = {"unit": "Hrs", "pricePerUnit": {"USD": f"{SYNTHETIC_PRICE:.10f}"}}
    return Response(
        json.dumps(
            {"PriceList": [json.dumps({"terms": {"OnDemand": {"a": {"priceDimensions": {"b": dimension}}}}})]}
        )
    )


@contextmanager
def serving():
    """Gives the front, and the variables that lead boto3 to it."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    front = Front()
    server = make_server("127.0.0.1", 0, front, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield (
        front,
        {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "synthetic",
            "AWS_SECRET_ACCESS_KEY": "synthetic-secret",
            "AWS_EC2_METADATA_DISABLED": "true",
            **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull),
            "no_proxy": "127.0.0.1",
        },
    )
    server.shutdown()


def boot(script, folder):
    """Runs an instance's script here. Returns what it asked of the system, which stand-ins only note."""
    (folder / "bin").mkdir(parents=True)
    for name in SYSTEM_COMMANDS:
        (folder / "bin" / name).write_text(f'#!/bin/sh\necho {name} "$@" >>"$TMPDIR/asked"\n')
        (folder / "bin" / name).chmod(0o755)
    environment = {
        "PATH": f"{folder}/bin:{os.environ['PATH']}",
        "TMPDIR": str(folder),
        "CC": os.environ.get("CC", "cc"),
        "no_proxy": "127.0.0.1",
    }
    (part := folder / "cloud/instance/scripts/part-001").parent.mkdir(parents=True)
    part.write_text(script)
    subprocess.run(["sh", part], env=environment, capture_output=True, timeout=200)
    return (folder / "asked").read_text().splitlines()
