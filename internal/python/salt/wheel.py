"""A client for the wheel functions of the master on this machine."""
import salt.runner


class WheelClient(salt.runner.RunnerClient):
    client = tag_prefix = "wheel"


Wheel = WheelClient
