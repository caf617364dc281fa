"""Real servers on loopback that can be killed and frozen, and a run that is watched as it goes."""

import contextlib
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
import urllib.parse

import pytest

from support import BUILD, ROOT

PATIENCE = 60
USER, SECRET = "me", "s3cr@t#!$&+"  # an address can't hold it as it is
SECRET_PART = "s3cr"  # what any spelling of it has


def find_program(name):
    folders = [os.environ["PATH"], "/usr/sbin", str(ROOT / "build" / name / "bin")]
    return shutil.which(name, path=":".join(folders))


def needs(name):
    return pytest.mark.skipif(not find_program(name), reason=f"{name} is not installed")


def wait_for(condition, what="a condition"):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def free_port():
    """Below the ports that the kernel hands out, so that no one takes it while a server is down."""
    while True:
        port = 10000 + int.from_bytes(os.urandom(2), "big") % 20000
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def self_signed(stem, subject="IP:127.0.0.1"):
    """Makes a certificate and its key, in `stem` with .pem and with .key."""
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=" + stem.name
    names = [
        "-addext",
        f"subjectAltName={subject}",
        "-keyout",
        f"{stem}.key",
        "-out",
        f"{stem}.pem",
    ]
    subprocess.run(["openssl", *options.split(), *names], check=True, capture_output=True)
    return stem


class Process:
    """Killed at the end of a `with`."""

    process = None

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Server(Process):
    """It keeps its port from one start to the next."""

    def __init__(self, folder, program, *options):
        self.port = free_port()
        self.settings = folder / f"{program}-{self.port}.yml"
        self.log = self.settings.with_suffix(".log")
        self.command = [find_program(program), *options, self.settings]

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        wait_for(lambda: is_listening(self.port) or self.process.poll() is not None, "a server")
        assert self.process.poll() is None, self.log.read_text()
        return self


class RtspServer(Server):
    """MediaMTX. With `guarded`, it takes only USER and SECRET. With `certificate`, the path of a
    .pem and a .key file less those endings, it speaks RTSPS."""

    def __init__(self, folder, guarded=False, certificate=None):
        super().__init__(folder, "mediamtx")
        self.publishers = {}
        everything = [{"action": "publish"}, {"action": "read"}]
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "rtspAuthMethods": ["digest"],
            "readTimeout": "10m",
            "writeTimeout": "10m",
            "authInternalUsers": [{"user": USER, "pass": SECRET, "permissions": everything}]
            if guarded
            else [{"user": "any", "permissions": everything}],
            "paths": {"all_others": {}},
        }
        self.scheme = "rtsps" if certificate else "rtsp"
        if certificate:
            settings |= {
                "rtspEncryption": "strict",
                "rtspsAddress": settings["rtspAddress"],
                "rtspServerCert": f"{certificate}.pem",
                "rtspServerKey": f"{certificate}.key",
            }
        self.login = f"{USER}:{''.join(f'%{ord(c):02X}' for c in SECRET)}@" if guarded else ""
        self.settings.write_text(json.dumps(settings))

    def uri(self, path="camera", login=False):
        return f"{self.scheme}://{self.login if login else ''}127.0.0.1:{self.port}/{path}"

    def publish(self, clip, path="camera"):
        """Plays the clip over and over, in place of any that was playing there."""
        self.unpublish(path)
        options = "-nostdin -v quiet -re -stream_loop -1 -i {} -c copy -f rtsp -rtsp_transport tcp"
        words = [word.format(clip) for word in options.split()]
        self.publishers[path] = subprocess.Popen(["ffmpeg", *words, self.uri(path, login=True)])
        return self

    def unpublish(self, path):
        if publisher := self.publishers.pop(path, None):
            publisher.kill()
            publisher.wait()

    def kill(self):
        super().kill()
        for path in list(self.publishers):
            self.unpublish(path)


class MqttBroker(Server):
    def __init__(self, folder, *lines):
        super().__init__(folder, "mosquitto", "-c")
        # As root it would otherwise become a user who can't read the test's files.
        lines = ["user root", f"listener {self.port} 127.0.0.1", "allow_anonymous true", *lines]
        self.settings.write_text("\n".join(lines) + "\n")


class Prometheus(Server):
    """It scrapes one target five times a second, with the further keys of `job`."""

    def __init__(self, folder, target, **job):
        super().__init__(folder, "prometheus")
        self.command[1:] = [
            f"--config.file={self.settings}",
            f"--storage.tsdb.path={folder / 'prometheus'}",
            f"--web.listen-address=127.0.0.1:{self.port}",
        ]
        job |= {"job_name": "fovea", "static_configs": [{"targets": [target]}]}
        settings = {"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]}
        self.settings.write_text(json.dumps(settings))

    def query(self, expression):
        """Pairs of labels and a value; none while it is starting."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request("GET", f"/api/v1/query?query={urllib.parse.quote(expression)}")
            reply = connection.getresponse()
            found = json.load(reply)["data"]["result"] if reply.status != 503 else []
        return [(each["metric"], float(each["value"][1])) for each in found]


class Watched(Process):
    """A command whose lines are gathered as they come."""

    def __init__(self, *command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, text=True, errors="replace", **pipes, **options)
        self.results, self.times, self.err = [], [], ""
        self.readers = [threading.Thread(target=job) for job in (self.read_out, self.read_err)]
        for reader in self.readers:
            reader.start()

    def read_out(self):
        for line in self.process.stdout:
            if line.startswith("{"):
                self.times.append(time.time())
                self.results.append(json.loads(line))

    def read_err(self):
        for line in self.process.stderr:
            self.err += line

    def wait_for(self, condition):
        wait_for(lambda: condition() or self.process.poll() is not None)
        if not condition():
            # It has ended, and its last lines may still be in the pipes.
            for reader in self.readers:
                reader.join(PATIENCE)
        assert condition(), self.err

    def wait_for_results(self, count):
        """That many more than there are now."""
        wanted = len(self.results) + count
        self.wait_for(lambda: len(self.results) >= wanted)

    def wait_for_message(self, text):
        self.wait_for(lambda: text in self.err)

    @property
    def events(self):
        return [event["type"] for result in self.results for event in result.get("events", [])]

    def wait_for_events(self, *types):
        self.wait_for(lambda: len(self.events) >= len(types))
        assert self.events[: len(types)] == list(types), self.err

    def finish(self, expect=0):
        code = self.process.wait(PATIENCE)
        for reader in self.readers:
            reader.join()
        assert code == expect, self.err

    def interrupt(self, expect=0):
        """The command gives 1 unless its streams stop within two seconds."""
        self.process.send_signal(signal.SIGINT)
        self.finish(expect)


def running(pipeline, *options, env=None):
    command = [BUILD / "bin" / "fovea", "run", pipeline, *options]
    return Watched(*command, cwd=pipeline.parent, env=os.environ | (env or {}))
