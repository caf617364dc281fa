"""`mqtt` and `kafka`, with brokers that work, that are away and that refuse."""

import contextlib
import re
import shutil
import socket
import ssl
import subprocess
from ctypes import c_int
from urllib.parse import urlsplit

import pytest
from command import PROBES, fovea, write_pipeline
from media import serving, silence
from mock_kafka import LIBRARY, Cluster, call
from servers import (
    SECRET,
    SECRET_PART,
    USER,
    MqttBroker,
    Watched,
    free_port,
    needs,
    running,
    self_signed,
    wait_for,
)

from support import BUILD

OUTPUTS = BUILD / "lib" / "fovea" / "outputs"
needs_mosquitto = needs("mosquitto")
pytestmark = pytest.mark.skipif(
    not (LIBRARY and (OUTPUTS / "mqtt.so").exists() and (OUTPUTS / "kafka.so").exists()),
    reason="Fovea was built without libmosquitto or librdkafka",
)

LIVE = {"counter": {"frames": 10**9, "period": 0.01, "live": True}}


def pipeline(folder, source, *steps):
    return write_pipeline(folder, [source, *steps, "write_json"], plugins=[PROBES])


def frames(count):
    return {"counter": {"frames": count}}


def mqtt(broker, **properties):
    return {"mqtt": {"host": "127.0.0.1", "port": broker.port, **properties}}


def sink(name, port, **properties):
    where = {"host": "127.0.0.1", "port": port}
    return {name: (where if name == "mqtt" else {"brokers": f"127.0.0.1:{port}"}) | properties}


def subscribe(broker, topic="fovea/main", *options):
    before = broker.log.read_text().count(topic)
    where = ["-h", "127.0.0.1", "-p", str(broker.port), "-t", topic, "-q", "1"]
    subscriber = Watched("mosquitto_sub", *where, *options)
    wait_for(lambda: broker.log.read_text().count(topic) > before, "a subscription")
    return subscriber


def broker_in(folder, *lines):
    logs = [f"log_type {kind}" for kind in ("error", "warning", "notice", "subscribe")]
    return MqttBroker(folder, *logs, "max_queued_messages 0", "set_tcp_nodelay true", *lines)


def lost(err):
    found = re.search(r"(\d+) of (\d+) messages did not reach", err)
    return (int(found[1]), int(found[2])) if found else None


def numbers(results):
    return [result["frame"] for result in results if "frame" in result]


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """Each is its own authority. `server` is for 127.0.0.1, and `stranger` for another name."""
    folder = tmp_path_factory.mktemp("certificates")
    names = {"server": "IP:127.0.0.1,DNS:localhost", "client": "DNS:me", "stranger": "DNS:other"}
    for name, subject in names.items():
        self_signed(folder / name, subject)
    return folder


@needs_mosquitto
@pytest.mark.parametrize("qos", [0, 1, 2])
def test_mqtt_gets_all_of_a_file_through_a_small_buffer(tmp_path, qos):
    with broker_in(tmp_path).start() as broker, subscribe(broker) as subscriber:
        outcome = fovea("run", pipeline(tmp_path, frames(300), mqtt(broker, qos=qos, buffer=5)))
        subscriber.wait_for(lambda: len(subscriber.results) >= 300)
    assert subscriber.results == outcome.results
    assert "warning" not in outcome.err


@needs_mosquitto
def test_mqtt_sends_only_events_and_retains_the_last(tmp_path):
    alarm = {"act": {"action": "event", "every": 6}}
    with broker_in(tmp_path).start() as broker:
        step = mqtt(broker, topic="shop/door", only_events=True, retain=True)
        fovea("run", pipeline(tmp_path, frames(20), alarm, step))
        with subscribe(broker, "shop/door", "-C", "1") as subscriber:
            subscriber.finish()
    assert numbers(subscriber.results) == [18]


@needs_mosquitto
def test_mqtt_keeps_messages_while_the_broker_restarts(tmp_path):
    store = ["persistence true", f"persistence_location {tmp_path}/"]
    with (
        broker_in(tmp_path, *store).start() as broker,
        subscribe(broker, "fovea/main", "-c", "-i", "reader") as subscriber,
        running(pipeline(tmp_path, LIVE, mqtt(broker))) as run,
    ):
        subscriber.wait_for_results(5)
        broker.process.terminate()
        broker.process.wait()
        run.wait_for_message("can't send to mqtt://127.0.0.1")
        run.wait_for_results(20)
        broker.start()
        run.wait_for_events("output_down", "output_up")
        run.interrupt()
        subscriber.wait_for(lambda: run.results[-1] in subscriber.results)
    assert sorted(set(numbers(subscriber.results))) == numbers(run.results)
    assert not lost(run.err)


@needs_mosquitto
def test_events_that_a_broker_missed_go_out_at_the_next_start(tmp_path):
    camera = {"counter": {"frames": 3, "period": "10ms", "live": True}}
    broker = broker_in(tmp_path)
    path = pipeline(tmp_path, camera, {"act": {"action": "event"}}, mqtt(broker))
    missed = [result for result in fovea("run", path, expect=1).results if "frame" in result]
    with broker.start(), subscribe(broker) as subscriber:
        sent = fovea("run", path).results + fovea("run", path).results
        subscriber.wait_for(lambda: sent[-1] in subscriber.results)
    assert [result for result in subscriber.results if "frame" in result] == missed + sent


def test_mqtt_message_that_is_too_large_blocks_no_others(tmp_path):
    large = {"act": {"action": "event", "at": 3, "label": "x" * 2000}}
    with (
        broker_in(tmp_path, "max_packet_size 1000").start() as broker,
        subscribe(broker) as subscriber,
        running(pipeline(tmp_path, LIVE, large, mqtt(broker))) as run,
    ):
        subscriber.wait_for(lambda: max(numbers(subscriber.results), default=0) > 10)
        run.interrupt(expect=1)
    assert lost(run.err)[0] == 1


@needs_mosquitto
@pytest.mark.parametrize(
    ("shown", "changes", "complaint"),
    [
        ("server", {}, None),
        ("server", {"password": f"{SECRET}2"}, "refused the user or the password"),
        ("server", {"ca_file": None, "tls": True}, "certificate verify failed"),
        ("stranger", {}, "host name verification failed"),
    ],
)
def test_mqtt_over_tls_with_a_login(tmp_path, certificates, shown, changes, complaint):
    passwords = tmp_path / "passwords"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, USER, SECRET], check=True)
    lines = [f"password_file {passwords}", "require_certificate true"]
    lines += [f"cafile {certificates}/client.pem"]
    lines += [f"certfile {certificates}/{shown}.pem", f"keyfile {certificates}/{shown}.key"]
    properties = {"user": USER, "password": SECRET, "ca_file": certificates / f"{shown}.pem"}
    properties |= {
        "cert_file": certificates / "client.pem",
        "key_file": certificates / "client.key",
    }
    with broker_in(tmp_path, *lines).start() as broker:
        path = pipeline(tmp_path, frames(5), mqtt(broker, **properties | changes))
        outcome = fovea("run", path, "--verbose", expect=1 if complaint else 0)
    assert lost(outcome.err) == ((5, 5) if complaint else None)
    assert (complaint or "") in outcome.err
    assert (f"u'{USER}'" in broker.log.read_text()) == (not complaint)
    assert SECRET_PART not in outcome.out + outcome.err + fovea("graph", path).out


def test_kafka_gets_all_of_a_file_keyed_by_stream(tmp_path):
    with Cluster("shop.door") as cluster:
        step = {"kafka": {"brokers": cluster.address, "topic": "shop.door", "buffer": 50}}
        outcome = fovea("run", pipeline(tmp_path, frames(300), step))
        assert cluster.read() == [("main", result) for result in outcome.results]
    assert "warning" not in outcome.err


def test_kafka_gets_the_newest_that_the_buffer_held(tmp_path):
    with Cluster() as cluster:
        step = {"kafka": {"brokers": [cluster.address], "buffer": 20}}
        with running(pipeline(tmp_path, LIVE, step)) as run:
            wait_for(cluster.read)
            cluster.go_down()
            run.wait_for_message("can't send to kafka://127.0.0.1")
            run.wait_for_results(40)
            away_until = len(run.results)
            cluster.come_up()
            run.wait_for_message("is back")
            run.interrupt(expect=1)
        arrived = {result.get("frame") for _, result in cluster.read()}
    missing = [i for i, number in enumerate(numbers(run.results)) if number not in arrived]
    assert away_until - 30 in missing
    # One that was on its way as the broker went down may have arrived unconfirmed.
    assert lost(run.err)[1] == len(run.results) and 0 <= lost(run.err)[0] - len(missing) <= 20


@pytest.mark.parametrize(
    ("shown", "complaint"), [("server", None), ("stranger", "certificate verify failed")]
)
def test_kafka_speaks_only_to_the_broker_that_it_trusts(tmp_path, certificates, shown, complaint):
    """The mock cluster has no TLS, so this goes only as far as the first request."""
    context = ssl.create_default_context(
        ssl.Purpose.CLIENT_AUTH, cafile=certificates / "client.pem"
    )
    context.load_cert_chain(certificates / f"{shown}.pem", certificates / f"{shown}.key")
    context.verify_mode = ssl.CERT_REQUIRED
    requests = []

    def talk(reader, writer):
        with (
            socket.fromfd(reader.fileno(), socket.AF_INET, socket.SOCK_STREAM) as plain,
            contextlib.suppress(ssl.SSLError),
            context.wrap_socket(plain, server_side=True) as secure,
        ):
            requests.append(secure.recv(100))

    properties = {"user": USER, "password": SECRET, "ca_file": certificates / f"{shown}.pem"}
    properties |= {
        "cert_file": certificates / "client.pem",
        "key_file": certificates / "client.key",
    }
    with serving("kafka", talk) as uri:
        step = sink("kafka", urlsplit(uri).port, **properties)
        outcome = fovea("run", pipeline(tmp_path, frames(5), step), "--verbose", expect=1)
    assert any(b"fovea" in request for request in requests) == (not complaint)
    assert (complaint or "") in outcome.err and SECRET_PART not in outcome.err


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("name", ["mqtt", "kafka"])
def test_broker_that_is_away_stalls_no_file(tmp_path, name, tls):
    step = sink(name, free_port(), buffer=5, tls=tls)
    outcome = fovea("run", pipeline(tmp_path, frames(200), step), expect=1)
    assert len(outcome.results) == 200 and lost(outcome.err) == (200, 200)
    assert "Connection refused" in outcome.err


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("name", ["mqtt", "kafka"])
def test_broker_that_never_answers_stalls_neither_a_camera_nor_a_stop(tmp_path, name, tls):
    with serving(name, silence, freezes=True) as uri:
        step = sink(name, urlsplit(uri).port, buffer=5, tls=tls)
        with running(pipeline(tmp_path, LIVE, step)) as run:
            run.wait_for_results(30)
            run.interrupt(expect=1)
    assert "does not answer" not in run.err, "the frames came only after it had given up"
    assert lost(run.err)[0] == lost(run.err)[1] >= len(run.results)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"mqtt": {"host": "mqtt://a:1883"}}, "just a name"),
        ({"mqtt": {"host": "a", "topic": "a/#"}}, "only for subscribing"),
        ({"mqtt": {"host": "a", "topic": "a/{event}"}}, "only in the paths of files"),
        ({"mqtt": {"host": "a", "topic": "a/{stream}"}}, "write ${stream}"),
        ({"mqtt": {"host": "a", "cert_file": "a.pem"}}, "go together"),
        ({"mqtt": {"host": "a", "ca_file": "a.pem", "tls": False}}, "only for TLS"),
        ({"kafka": {"brokers": "a:9092", "topic": "a/b"}}, "Kafka takes"),
        ({"kafka": {"brokers": "kafka://a"}}, "host:9092"),
        ({"kafka": {"brokers": "a", "password": "x"}}, "needs a `user`"),
    ],
)
def test_mistakes_are_found_by_check(tmp_path, step, message):
    assert message in fovea("check", pipeline(tmp_path, frames(1), step), expect=2).err


def test_libraries_are_loaded_only_for_a_pipeline_that_names_them(tmp_path):
    def loaded(*steps):
        err = fovea("check", pipeline(tmp_path, frames(1), *steps), env={"LD_DEBUG": "files"}).err
        return [name for name in ("libmosquitto", "librdkafka") if name in err]

    assert loaded() == []
    assert loaded({"mqtt": {"host": "a", "enabled": False}}) == []
    assert loaded({"mqtt": {"host": "a"}}) == ["libmosquitto"]


def test_without_its_module_a_step_is_described_and_says_what_it_lacks(tmp_path):
    (tmp_path / "fovea").mkdir()
    shutil.copy(OUTPUTS.parent / "builtin.so", tmp_path / "fovea")
    shutil.copy(BUILD / "lib" / "libfovea.so.1", tmp_path)
    env = {"LD_LIBRARY_PATH": tmp_path}
    assert "brokers" in fovea("plugins", "kafka", env=env).out
    path = pipeline(tmp_path, frames(1), {"kafka": {"brokers": "a"}})
    assert "built without librdkafka" in fovea("check", path, env=env, expect=2).err


def test_a_refused_scram_login_names_a_library_that_is_too_old(tmp_path):
    too_old = call("version", gives=c_int) < 0x020601FF
    with Cluster() as cluster:  # which takes no login at all
        login = {"user": "me", "password": "hunter2", "mechanism": "scram-sha-256"}
        step = {"kafka": {"brokers": cluster.address, **login}}
        told = fovea("run", pipeline(tmp_path, frames(1), step), expect=1).err
    assert ("before 2.6.1" in told) == too_old
