"""librdkafka's own mock cluster, and a consumer that reads a topic from its start."""

import ctypes
import ctypes.util
import json
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p

from servers import wait_for

LIBRARY = ctypes.util.find_library("rdkafka")
PRODUCER, CONSUMER, BEGINNING, END_OF_PARTITION = 0, 1, -2, -191


class Message(ctypes.Structure):
    _fields_ = (
        ("err", c_int),
        ("topic", c_void_p),
        ("partition", c_int32),
        ("payload", c_void_p),
        ("len", c_size_t),
        ("key", c_void_p),
        ("key_len", c_size_t),
    )


def call(name, *arguments, gives=c_void_p):
    function = getattr(ctypes.CDLL(LIBRARY), f"rd_kafka_{name}")
    function.restype = gives
    result = function(*(a.encode() if isinstance(a, str) else a for a in arguments))
    return c_void_p(result) if gives is c_void_p else result


def client(kind, **settings):
    configuration, why = call("conf_new"), ctypes.create_string_buffer(256)
    for name, value in ({"log_level": "0"} | settings).items():
        call("conf_set", configuration, name, value, why, c_size_t(256))
    return call("new", kind, configuration, why, c_size_t(256))


class Cluster:
    """One broker, with a topic of one partition."""

    def __init__(self, topic="fovea"):
        self.topic = topic
        self.host = client(PRODUCER)
        self.cluster = call("mock_cluster_new", self.host, 1)
        self.address = call("mock_cluster_bootstraps", self.cluster, gives=c_char_p).decode()
        call("mock_topic_create", self.cluster, topic, 1, 1)

    def go_down(self):
        call("mock_broker_set_down", self.cluster, 1)

    def come_up(self):
        call("mock_broker_set_up", self.cluster, 1)

    def read(self):
        """Each message's key and value."""
        settings = {"bootstrap.servers": self.address, "enable.partition.eof": "true"}
        consumer = client(CONSUMER, **settings, **{"fetch.wait.max.ms": "10"})
        topic = call("topic_new", consumer, self.topic, None)
        call("consume_start", topic, 0, c_int64(BEGINNING))
        found = []
        while True:
            pointer = wait_for(lambda: call("consume", topic, 0, 100, gives=POINTER(Message)))
            message = pointer.contents
            if message.err == 0:
                key = ctypes.string_at(message.key, message.key_len).decode()
                found.append((key, json.loads(ctypes.string_at(message.payload, message.len))))
            ended = message.err == END_OF_PARTITION
            call("message_destroy", pointer)
            if ended:
                break
        call("consume_stop", topic, 0)
        call("topic_destroy", topic)
        call("destroy", consumer)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        call("mock_cluster_destroy", self.cluster)
        call("destroy", self.host)
