"""Running `fovea serve`, and a client that holds every reply to the server's OpenAPI file."""

import contextlib
import http.client
import json
import os
import re
import signal
import ssl
import subprocess
import time
from dataclasses import dataclass
from urllib.parse import quote

import jsonschema
from command import FOVEA, PROBES

from support import ROOT

TOKEN = "0123456789abcdef-token"
CAMERA = {"counter": {"frames": 10**9, "period": "20ms", "live": True}}


def closed(schema):
    """The file lets later releases add keys, but this one may send none that it leaves out."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "required" in schema and "type" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | extra


OPENAPI = json.loads((ROOT / "tools/serve/openapi.json").read_text())
COMPONENTS = closed(OPENAPI["components"])
COMPONENTS["schemas"] |= {
    key: OPENAPI["components"]["schemas"][key] for key in ("Result", "Object")
}


def conform(value, schema):
    jsonschema.Draft202012Validator(closed(schema) | {"components": COMPONENTS}).validate(value)


def until(condition, seconds=30):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def check_against_openapi(method, path, reply):
    for pattern, operations in OPENAPI["paths"].items():
        if re.fullmatch(pattern.replace("{name}", "[^/]+"), path) and method in operations:
            described = operations[method]["responses"][str(reply.status)]
            if "$ref" in described:
                described = OPENAPI["components"]["responses"][described["$ref"].split("/")[-1]]
            assert ("content" in described) == bool(reply.body)
            if reply.body:
                kind = reply.headers.get_content_type()
                value = reply.json if kind == "application/json" else reply.body.decode()
                conform(value, described["content"][kind]["schema"])


class Server:
    def __init__(self, process, log, token):
        self.process, self.log, self.trusted = process, log, None
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

        def announced():
            assert process.poll() is None, log.read_text()
            return re.search(r"serving on (https?://127.0.0.1:(\d+))\n", log.read_text())

        found = until(announced)
        self.url, self.port = found[1], int(found[2])

    def connect(self):
        """Over HTTPS, it trusts the file that `self.trusted` names."""
        if self.url.startswith("https"):
            context = ssl.create_default_context(cafile=self.trusted)
            secure = http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=30, context=context
            )
            return contextlib.closing(secure)
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30))

    def ask(self, method, path, body=None, headers=None, expect=200):
        """`expect` may be None for any status that the OpenAPI file lists."""
        with self.connect() as connection:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, data, self.headers | (headers or {}))
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        assert expect in (None, reply.status), reply.body
        check_against_openapi(method.lower(), path.split("?")[0], reply)
        return reply

    def get(self, path):
        return self.ask("GET", path).json

    def add(self, pipeline, name, expect=201, **params):
        body = {"pipeline": pipeline, "name": name, "params": params}

        def settled():
            reply = self.ask("POST", "/v1/streams", body, expect=None)
            return (reply.status == expect or b"yet to end" not in reply.body) and reply

        reply = until(settled)
        assert reply.status == expect, reply.body
        return reply.json

    def remove(self, name, expect=None):
        """On a busy machine, even a sound stream may be left to end after the reply."""
        reply = self.ask("DELETE", f"/v1/streams/{quote(name, safe='')}", expect=expect)
        assert expect or reply.status in (202, 204)

    def stream(self, name):
        return self.get(f"/v1/streams/{quote(name, safe='')}")

    def wait_for(self, name, state=None, frames=0):
        def ready():
            stream = self.stream(name)
            return state in (None, stream["state"]) and stream["frames"] >= frames and stream

        return until(ready)

    def view(self, name, query=""):
        path = f"/v1/streams/{name}/view{query}"
        return json.loads(until(lambda: self.ask("GET", path, expect=None).body))

    @contextlib.contextmanager
    def follow(self, query="", headers=None):
        """Gives an iterator of the server-sent events, each a map of its fields."""
        with self.connect() as connection:
            connection.request("GET", f"/v1/events{query}", headers=self.headers | (headers or {}))
            with connection.getresponse() as response:
                assert response.headers.get_content_type() == "text/event-stream"
                yield read_events(response)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)


def read_events(response):
    fields = {}
    for line in response:
        if name := line.decode().partition(":")[0].strip():
            fields[name] = line.decode().partition(": ")[2].rstrip("\n")
        elif "data" in fields:
            fields["data"] = json.loads(fields["data"])
            if "event" not in fields:
                conform(fields["data"], {"$ref": "#/components/schemas/Event"})
            yield fields
            fields = {}


def write_file(folder, name, streams, **top):
    """`streams` may be just the steps of one, which is then named as the file is."""
    streams = streams if isinstance(streams, dict) else {name: streams}
    path = folder / f"{name}.pipeline"
    path.write_text(json.dumps({"version": 1, **top, "streams": streams}, default=str))
    return path


@contextlib.contextmanager
def serve(folder, *arguments, token=None, env=None, exit_code=0):
    """Serves in `folder`, with the test plugins, and requires the exit code at Ctrl-C."""
    log = folder / "server.log"
    env = os.environ | {"FOVEA_PLUGIN_PATH": str(PROBES)} | (env or {})
    if token and "--token-file" not in arguments:
        env["FOVEA_TOKEN"] = token
    command = [FOVEA, "serve", "--port", "0", *arguments]
    with log.open("w") as errors:
        process = subprocess.Popen(
            command, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=errors
        )
    try:
        server = Server(process, log, token)
        yield server
        assert server.interrupt() == exit_code, log.read_text()
    finally:
        process.kill()
        process.wait()
