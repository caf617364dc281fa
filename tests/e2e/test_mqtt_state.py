"""`mqtt_state`: what a real broker retains, and what Home Assistant is told."""

import json
import re
import signal
import subprocess
from urllib.parse import quote

import pytest
from acted import CAR, DOOR, LOT, ODD, TILL, Scene, walk
from command import PROBES, fovea
from media import serving, silence
from rest import CAMERA, serve, write_file
from servers import MqttBroker, Watched, needs, running, wait_for
from test_prometheus import scrape

from scenes import standing
from support import BUILD

pytestmark = [
    needs("mosquitto"),
    pytest.mark.skipif(
        not (BUILD / "lib/fovea/outputs/mqtt.so").exists(), reason="built without libmosquitto"
    ),
]


class Mirror(Watched):
    """The latest payload of each topic, from what the broker retains onwards."""

    def __init__(self, broker):
        self.where = ["-h", "127.0.0.1", "-p", str(broker.port)]
        super().__init__("mosquitto_sub", *self.where, "-t", "#", "-F", "%j")

    def topics(self, start=""):
        latest = {message["topic"]: message["payload"] for message in list(self.results)}
        return {t.removeprefix(start): p for t, p in latest.items() if p and t.startswith(start)}

    def wait_for_state(self, state, start="fovea/main/"):
        self.wait_for(lambda: state.items() <= self.topics(start).items())

    def configs(self):
        configs = self.topics("homeassistant/").items()
        return {topic: json.loads(text) for topic, text in configs if topic != "status"}

    def publish(self, topic, payload, *options):
        subprocess.run(
            ["mosquitto_pub", *self.where, "-t", topic, "-m", payload, *options], check=True
        )


def pipeline(folder, broker, scene, *steps, stream="main"):
    state = {"mqtt_state": {"host": "127.0.0.1", "port": broker.port}}
    steps = [*scene.steps, "track", *steps, state]
    return write_file(folder, "site", {stream: steps}, plugins=[PROBES])


def test_state_is_retained_and_outlasts_a_kill_and_the_brokers_restart(tmp_path):
    with MqttBroker(tmp_path).start() as broker, Scene(tmp_path) as scene:
        file = pipeline(tmp_path, broker, scene, DOOR, TILL, LOT)
        with Mirror(broker) as mirror, running(file) as run:
            scene.play([[]] * 8)
            mirror.wait_for_state({"lines/door/in": "0", "zones/till/count": "0"})
            frames = [[*objects, CAR] for objects in walk()]
            scene.play(frames + frames[-1:] * 40)
            state = {
                "status": "online",
                "camera": "online",
                "lines/door/in": "1",
                "lines/door/out": "0",
                "zones/till/count": "1",
                "zones/lot/count": "1",
                "zones/lot/free": "1",
                "bays/lot/A1": "true",
                "bays/lot/A2": "false",
            }
            mirror.wait_for_state(state)
            assert mirror.topics("fovea/main/") == state
            broker.kill()
            broker.start()
            with Mirror(broker) as late:
                late.wait_for_state(state)
                scene.go_dark()
                late.wait_for_state({"zones/till/count": "null", "bays/lot/A1": "null"})
                run.kill()
                late.wait_for_state({"status": "offline"})
        # The camera has moved to another address.
        (tmp_path / "moved").symlink_to(scene.path)
        scene.steps[0]["replay"]["path"] = tmp_path / "moved"
        file = pipeline(tmp_path, broker, scene, DOOR, TILL, LOT)
        with Mirror(broker) as mirror, running(file):
            scene.play(walk())
            mirror.wait_for_state({"status": "online", "lines/door/in": "2"})
    totals = [m["payload"] for m in mirror.results if m["topic"].endswith("door/in")]
    assert "0" not in totals


def test_discovery_describes_each_entity_and_removes_those_of_a_deleted_line(tmp_path):
    with MqttBroker(tmp_path).start() as broker, Scene(tmp_path) as scene, Mirror(broker) as mirror:
        foreign = {"homeassistant/sensor/other/a/config": "{}", "fovea/main/note": "mine"}
        for topic, payload in foreign.items():
            mirror.publish(topic, payload, "-r")
        with running(pipeline(tmp_path, broker, scene, DOOR, TILL, LOT)):
            scene.play([[]])
            mirror.wait_for_state({"status": "online"})
            configs = {t: config for t, config in mirror.configs().items() if config}
            heard = len(mirror.results)
            mirror.publish("homeassistant/status", "online")
            mirror.wait_for(lambda: len(mirror.results) > heard + 2 * len(configs))
            # As when the broker gives up a dead connection after its successor has come.
            mirror.publish("fovea/main/status", "offline", "-r")
            mirror.wait_for(lambda: "offline" in [m["payload"] for m in mirror.results[heard:]])
            mirror.wait_for_state({"status": "online"})
        mirror.wait_for_state({"status": "offline"})
        with running(pipeline(tmp_path, broker, scene, TILL)):
            scene.play([[]])
            mirror.wait_for(lambda: len(mirror.configs()) == 3 and len(mirror.topics("fovea")) == 4)
        assert foreign.items() <= mirror.topics().items()

    by_name = {config["name"]: (topic.split("/")[0], config) for topic, config in configs.items()}
    assert {
        name: (component, config.get("state_class", config.get("device_class")))
        for name, (component, config) in by_name.items()
    } == {
        "Camera": ("binary_sensor", "connectivity"),
        "door in": ("sensor", "total_increasing"),
        "door out": ("sensor", "total_increasing"),
        "till count": ("sensor", "measurement"),
        "lot count": ("sensor", "measurement"),
        "lot free": ("sensor", "measurement"),
        "lot A1": ("binary_sensor", "occupancy"),
        "lot A2": ("binary_sensor", "occupancy"),
    }
    door = by_name["door in"][1]
    assert door["state_topic"] == "fovea/main/lines/door/in"
    assert door["availability"] == [{"topic": f"fovea/main/{t}"} for t in ("status", "camera")]
    assert (door["availability_mode"], door["origin"]["name"]) == ("all", "Fovea")
    assert all(config["device"] == door["device"] for config in configs.values())


def test_topics_and_metrics_follow_an_edit_and_keep_their_counts(tmp_path):
    gate = {"lines": DOOR["lines"] | {"name": "gate"}}
    with MqttBroker(tmp_path).start() as broker, Mirror(broker) as mirror:
        scene = Scene(tmp_path)
        with serve(tmp_path, pipeline(tmp_path, broker, scene, DOOR, TILL)) as server, scene:
            scene.play(walk())
            mirror.wait_for_state({"lines/door/in": "1", "zones/till/count": "1"})
            pipeline(tmp_path, broker, scene, DOOR, gate)
            server.process.send_signal(signal.SIGHUP)

            def edited():
                scene.play([[]])
                names = {config["name"] for config in mirror.configs().values()}
                return names == {"Camera", "door in", "door out", "gate in", "gate out"}

            wait_for(edited)
            lines = {"door/in": "1", "door/out": "0", "gate/in": "0", "gate/out": "0"}
            mirror.wait_for(lambda: mirror.topics("fovea/main/lines/") == lines)
            mirror.wait_for(lambda: not mirror.topics("fovea/main/zones/"))
            assert "offline" not in [m["payload"] for m in mirror.results if "status" in m["topic"]]
            crossings = scrape(server, "fovea_crossings_total")
            assert (crossings["door", "in", "person"], crossings["gate", "in", "person"]) == (1, 0)
            assert scrape(server, "fovea_occupancy") == scrape(server, "fovea_entries_total") == {}


def test_added_by_a_reload_it_has_the_current_values(tmp_path):
    with MqttBroker(tmp_path).start() as broker, Mirror(broker) as mirror:
        scene = Scene(tmp_path)
        steps = [*scene.steps, "track", TILL, LOT]
        file = write_file(tmp_path, "site", {"main": steps}, plugins=[PROBES])
        with serve(tmp_path, file) as server, scene:
            still = [[standing(100, 380), CAR]]
            scene.play(still * 40)
            pipeline(tmp_path, broker, scene, TILL, LOT)
            server.process.send_signal(signal.SIGHUP)
            state = {"zones/till/count": "1", "zones/lot/free": "1", "bays/lot/A1": "true"}

            def told():
                scene.play(still)
                return state.items() <= mirror.topics("fovea/main/").items()

            wait_for(told)


def test_a_removed_camera_leaves_no_topic_and_a_stopped_one_does(tmp_path):
    with MqttBroker(tmp_path).start() as broker, Mirror(broker) as mirror:
        state = {"mqtt_state": {"host": "127.0.0.1", "port": broker.port}}
        steps = [CAMERA, {"act": {"action": "tag"}}, "track", TILL, state]
        file = write_file(tmp_path, "site", {"main": steps, "gone": steps}, plugins=[PROBES])
        with serve(tmp_path, file) as server:
            mirror.wait_for_state({"main/status": "online", "gone/status": "online"}, "fovea/")
            server.remove("gone")
        mirror.wait_for_state({"status": "offline"})
        mirror.wait_for(lambda: not mirror.topics("fovea/gone/"))
    assert [config["device"]["name"] for config in mirror.configs().values()] == ["main"] * 2


def test_names_stay_one_level_and_never_collide(tmp_path):
    names = [ODD, "a/b", "a_b", "a%2Fb", "a b", "#", "+", "$SYS"]
    lines = [
        {"lines": DOOR["lines"] | {"name": n, "directions": [n, "x"], "only": n}} for n in names
    ]
    with MqttBroker(tmp_path).start() as broker, Scene(tmp_path) as scene, Mirror(broker) as mirror:
        with running(pipeline(tmp_path, broker, scene, *lines, stream=ODD)):
            scene.play(walk())
            levels = [quote(name, safe="") for name in names]
            state = {f"lines/{level}/{level}": "1" for level in levels}
            mirror.wait_for_state(state | {"status": "online"}, f"fovea/{levels[0]}/")
        configs = mirror.configs()
    assert all(re.fullmatch(r"\w+/[\w-]+/[\w-]+/config", topic, re.A) for topic in configs)
    assert len({config["unique_id"] for config in configs.values()}) == len(names) + 1
    assert {config["name"] for config in configs.values()} == {"Camera"} | {
        f"{n} {n}" for n in names
    }


def test_a_camera_that_is_away_is_offline(tmp_path):
    with (
        MqttBroker(tmp_path).start() as broker,
        Mirror(broker) as mirror,
        serving("rtsp", silence) as uri,
    ):
        state = {"mqtt_state": {"host": "127.0.0.1", "port": broker.port, "discovery": False}}
        steps = [{"decode": uri}, state]
        with running(write_file(tmp_path, "main", steps)) as run:
            mirror.wait_for_state({"status": "online", "camera": "offline"})
            run.interrupt()
        mirror.wait_for_state({"status": "offline"})
    assert not mirror.configs()


@pytest.mark.parametrize("wrong", [{"topic": "a/#"}, {"topic": "a\n"}, {"when": "offline"}])
def test_mistakes_are_named(tmp_path, wrong):
    file = write_file(tmp_path, "main", ["input", {"mqtt_state": {"host": "127.0.0.1"} | wrong}])
    assert re.search("a topic has no|leave `when` out", fovea("check", file, expect=2).err)
