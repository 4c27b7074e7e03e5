"""The chart's job on several hosts, which share nothing but a network."""

import time

import pytest
import requests

from myocohort.store.runs import latest_record
from myocohort_services.jobs import Cluster
from tests.cluster import servers
from tests.cluster.chart import ray_container, rendered, submit
from tests.cluster.hosts import SUBNET, Network
from tests.cluster.processes import descendants, wait_for
from tests.cluster.servers import S3_ENVIRONMENT, S3_PORT, TOKEN
from tests.cluster.studies import store_of, study_in, upload
from tests.store.comparison import assert_same_store

pytestmark = pytest.mark.cluster

S3, HEAD = f"{SUBNET}.2", f"{SUBNET}.3"
ENDPOINT, JOBS_API = f"http://{S3}:{S3_PORT}", f"http://{HEAD}:8265"
STUDY = "s3://studies/trial/study.toml"
# Our one addition to the chart: Ray gives up a silent node after about 15 s, and not after a minute.
IMPATIENT = {"RAY_health_check_timeout_ms": "2000", "RAY_health_check_period_ms": "1000"}


@pytest.fixture
def network(tmp_path, monkeypatch):
    for name, value in (S3_ENVIRONMENT | {"AWS_ENDPOINT_URL": ENDPOINT, "RAY_AUTH_TOKEN": TOKEN}).items():
        monkeypatch.setenv(name, value)
    with Network(tmp_path) as network:
        yield network


def has_a_task(worker):
    return descendants(worker.process, "ray::attempt")


def states():
    """By address, what the head thinks of each node."""
    headers = {"Authorization": f"Bearer {TOKEN}"}
    nodes = requests.get(f"{JOBS_API}/api/v0/nodes", headers=headers, timeout=120).json()
    return {node["node_ip"]: node["state"] for node in nodes["data"]["result"]["result"]}


def test_a_run_outlasts_cut_links_and_uses_a_late_worker(table, undisturbed, network):
    values = f"study={STUDY},s3.endpoint={ENDPOINT},workers.cpus=1"
    job = rendered("--set", values)["RayJob"]["spec"]
    cluster = job["rayClusterSpec"]

    def pod(name, address, group=cluster["workerGroupSpecs"][0]):
        command, variables = ray_container(group, name, address, HEAD)
        return network.start(name, address, command, variables | IMPATIENT)

    s3 = network.start("s3", S3, servers.weed("/tmp", S3), S3_ENVIRONMENT)
    head = pod("head", HEAD, cluster["headGroupSpec"])
    # A worker's pod waits for the head in the same way.
    head.wait_for(lambda: servers.listening(6379, HEAD))
    lost, shaken = pod("lost", f"{SUBNET}.4"), pod("shaken", f"{SUBNET}.5")
    s3.wait_for(lambda: servers.s3_is_ready(S3))
    upload(table.parent, "s3://studies/cohort")
    assert study_in("s3://studies/trial", "s3://studies/cohort/subjects.csv") == STUDY
    for host in (head, lost, shaken):
        host.wait_for(lambda host=host: "Ray runtime started" in host.log.read_text())
    submit(job, JOBS_API)
    jobs = Cluster(JOBS_API)

    def during_the_run(condition):
        wait_for(lambda: condition() or jobs.job(job["jobId"]).ended, seconds=200, pause=0.2)
        assert not (now := jobs.job(job["jobId"])).ended, jobs.log(now)

    # A worker's first task lasts for seconds, so the cut cannot miss it.
    during_the_run(lambda: has_a_task(lost) and has_a_task(shaken))
    lost.cut()
    shaken.cut()
    late = pod("late", f"{SUBNET}.6")
    time.sleep(2)
    shaken.restore()
    during_the_run(lambda: states()[f"{SUBNET}.4"] == "DEAD")
    # It comes back with the task that has been given to another meanwhile.
    lost.restore()
    during_the_run(lambda: has_a_task(late))

    log = "".join(jobs.follow(jobs.job(job["jobId"])))
    assert jobs.job(job["jobId"]).exit_status == 0, log
    assert latest_record(store_of(STUDY))["set_aside"] == []
    assert_same_store(store_of(STUDY), undisturbed, tolerance=1e-7)
    assert [host.tries_to_leave() for host in (head, shaken, late)] == [0, 0, 0]
    # Its pod ends, so that the operator would replace it.
    assert lost.process.wait(timeout=120)
