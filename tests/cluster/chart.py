"""The rendered Helm chart, and what Kubernetes and KubeRay's operator would make of it."""

import re
import subprocess

import requests
import yaml

from tests.cluster.processes import PROGRAMS, ROOT
from tests.cluster.servers import S3_ENVIRONMENT, TOKEN, TOOLS

CHART = ROOT / "deploy/myocohort"
EXAMPLE = ("--values", ROOT / "deploy/example-values.yaml")


def tool(name, *arguments, given=None, succeeds=True):
    done = subprocess.run([TOOLS / "bin" / name, *arguments], input=given, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout if succeeds else done.stderr


def rendered(*options, release="trial"):
    documents = yaml.safe_load_all(tool("helm", "template", release, CHART, *EXAMPLE, *options))
    return {document["kind"]: document for document in documents if document}


def submit(job, jobs_api):
    """Send what the operator sends for a RayJob's spec."""
    body = {"entrypoint": job["entrypoint"], "metadata": job["metadata"], "submission_id": job["jobId"]}
    headers = {"Authorization": f"Bearer {TOKEN}"}
    requests.post(f"{jobs_api}/api/jobs/", json=body, headers=headers, timeout=120).raise_for_status()


def image_environment():
    """The Dockerfile's ENV, with the programs under test in place of the image's."""
    [settings] = re.findall(r"^ENV (.*)", (ROOT / "docker/Dockerfile").read_text().replace("\\\n", ""), re.M)
    return dict(each.split("=", 1) for each in settings.split()) | {"PATH": f"{PROGRAMS}:/usr/bin:/bin"}


def ray_container(group, name, address, head):
    """The command and the environment of a group's pod at `address`, where the head's is `head`.

    What the chart does not say is what the operator adds to a cluster with a token and autoscaler v2.
    """
    [container] = group["template"]["spec"]["containers"]
    variables = image_environment() | {
        "RAY_AUTH_TOKEN": TOKEN,
        "RAY_ADDRESS": f"{'127.0.0.1' if address == head else head}:6379",
        "RAY_CLOUD_INSTANCE_ID": name,
        "RAY_NODE_TYPE_NAME": group.get("groupName", "headgroup"),
    }
    for each in container["env"]:
        match each:
            case {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}:
                variables[each["name"]] = address
            case {"valueFrom": {"secretKeyRef": {"key": key}}}:
                variables[each["name"]] = S3_ENVIRONMENT[key]
            case _:
                variables[each["name"]] = each["value"]
    limits = container["resources"]["limits"]
    parameters = {
        "num-cpus": limits["cpu"],
        "memory": int(limits["memory"].removesuffix("Gi")) * 2**30,
        "metrics-export-port": 8080,
        "dashboard-agent-listen-port": 52365,
    }
    for key, value in group["rayStartParams"].items():
        parameters[key] = re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], value)
    command = ["ray", "start", "--block", *(f"--{key}={value}" for key, value in parameters.items())]
    if address != head:
        return [*command, f"--address={head}:6379"], variables
    command += ["--head", "--no-monitor", "--dashboard-host=0.0.0.0"]
    return command, variables | {"RAY_enable_autoscaler_v2": "true"}
