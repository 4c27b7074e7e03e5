"""Studies on a Ray cluster of two nodes, with their inputs and stores on S3."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import obstore
import psutil
import pytest
import ray
from ray._private.ray_constants import AUTOSCALER_RESOURCE_REQUEST_CHANNEL
from ray.autoscaler.v2.instance_manager.config import NodeTypeConfig
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
from ray.autoscaler.v2.sdk import get_cluster_resource_state
from ray.experimental.internal_kv import _internal_kv_get
from ray.job_submission import JobSubmissionClient

from myocohort import location
from myocohort.errors import InputError, RunError
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.stages.engine import Task
from myocohort.store.claim import is_claimed
from myocohort.store.runs import latest_record
from myocohort_services.backends.interface import Choice, Lost
from myocohort_services.backends.ray_driver import MOST_CPUS
from myocohort_services.jobs import Cluster
from tests.cluster import servers, tasks
from tests.cluster.chart import ray_container, rendered
from tests.cluster.processes import descendants, myocohort, started, wait_for
from tests.cluster.servers import JOBS_API, RAY_HEAD, S3_ENVIRONMENT, TOKEN
from tests.cluster.studies import results, store_of, study_in
from tests.store.comparison import assert_same_store

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("ray_cluster")]

THERE = ("--address", JOBS_API)


def _coordinator_of(study):
    [found] = [each for each in psutil.Process().children(recursive=True) if study in _arguments(each)]
    return found


def _arguments(process):
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


def test_a_study_is_submitted_watched_cancelled_and_resumed(table_on_s3, undisturbed):
    study = study_in("s3://studies/it's $(a) study; & more", table_on_s3)
    store = store_of(study)
    first = myocohort("submit", study, *THERE, AWS_SECRET_ACCESS_KEY="")["id"]
    wait_for(lambda: results(study), pause=0.1)
    assert is_claimed(store)
    # The run is slower to stop than Ray's own three seconds allow.
    coordinator = _coordinator_of(study)
    coordinator.suspend()
    with ThreadPoolExecutor() as pool:
        cancelling = pool.submit(Cluster(JOBS_API).cancel, Cluster(JOBS_API).job(first))
        time.sleep(5)
        coordinator.resume()
        assert cancelling.result().state == "cancelled"
    assert not is_claimed(store)
    assert latest_record(store)["failure"] == "Interrupted."
    assert myocohort("cancel", first, *THERE)["state"] == "cancelled"
    assert myocohort("status", study)["state"] == "stopped"

    second = myocohort("submit", study, *THERE)["id"]
    ended = myocohort("logs", second, "--follow", *THERE)
    assert (ended["state"], ended["exit_status"]) == ("finished", 0)
    assert f"Store:  {store}" in ended["log"]
    listed = [(job["id"], job["state"]) for job in myocohort("jobs", *THERE)["jobs"] if job["study"] == study]
    assert listed == [(first, "cancelled"), (second, "finished")]
    assert_same_store(store, undisturbed, tolerance=1e-7)

    client, prefix = location.split(location.parent(study))
    files = [
        item["path"]
        for item in obstore.list(client, prefix).collect()
        if item["path"].endswith(("json", "html"))
    ]
    written = ended["log"].encode() + b"".join(bytes(obstore.get(client, path).bytes()) for path in files)
    for secret in (TOKEN, S3_ENVIRONMENT["AWS_ACCESS_KEY_ID"], S3_ENVIRONMENT["AWS_SECRET_ACCESS_KEY"]):
        assert secret.encode() not in written


def test_a_study_that_the_cluster_cannot_find_fails_with_the_reason():
    job = Cluster(JOBS_API).submit("/nowhere/study.toml")
    ended = myocohort("logs", job.id, "--follow", *THERE, status=2)
    assert ended["state"] == "failed"
    assert "There is no file /nowhere/study.toml" in ended["log"]


def test_a_job_whose_supervisor_dies_shows_rays_reason():
    client = JobSubmissionClient(JOBS_API, headers={"Authorization": f"Bearer {TOKEN}"})
    job = client.submit_job(entrypoint="kill -9 $PPID", metadata={"myocohort_study": "x"})
    with started("logs", job, "--follow", *THERE) as logs:
        _, err = logs.communicate()
    assert logs.returncode == 1
    message = Cluster(JOBS_API).job(job).message
    assert "died" in message
    assert message.splitlines()[0] in err


def test_the_given_address_and_token_overrule_what_is_set_for_other_clusters(tmp_path, monkeypatch):
    for name in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):
        monkeypatch.setenv(name, "http://127.0.0.1:1")
    (tmp_path / "netrc").write_text("default login me password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for job in ("myocohort-0", "", "..", "a/logs"):
        with pytest.raises(InputError, match="has no such job"):
            Cluster(JOBS_API).job(job)


@pytest.mark.parametrize(("token", "words"), [("wrong-41c9", "refuses this token"), ("", "asks for a token")])
def test_a_wrong_token_is_refused(token, words, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    before = Cluster(JOBS_API).jobs()
    error = myocohort("submit", "s3://studies/study.toml", *THERE, status=2, RAY_AUTH_TOKEN=token)["error"]
    assert words in error
    assert "wrong-41c9" not in error
    assert Cluster(JOBS_API).jobs() == before


def test_a_wrong_token_is_refused_to_a_run(study):
    error = myocohort("run", study, "--address", RAY_HEAD, status=2, RAY_AUTH_TOKEN="wrong-41c9")["error"]
    assert "refuses this token" in error


@pytest.mark.parametrize("file", ["token", ".ray/auth_token"])
def test_a_token_may_be_in_a_file(file, tmp_path, monkeypatch):
    (tmp_path / ".ray").mkdir()
    (tmp_path / file).write_text(f"\ufeff{TOKEN}\r\n")
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    monkeypatch.setenv("HOME", str(tmp_path))
    if file == "token":
        monkeypatch.setenv("RAY_AUTH_TOKEN_PATH", str(tmp_path / file))
    with pytest.raises(InputError, match="has no such job"):
        Cluster(JOBS_API).job("myocohort-0")


def test_an_address_where_nothing_listens_is_an_error():
    with pytest.raises(RunError, match="No Jobs API answers"):
        Cluster("127.0.0.1:1").jobs()
    for backend in ("ray", "dask"):
        with (
            pytest.raises(RunError, match="No cluster answers"),
            Choice(backend, "127.0.0.1:1").start(TasksSettings()),
        ):
            pass


def test_ray_heeds_how_soon_a_silent_worker_is_to_be_pinged():
    """Or a node that vanishes would hold up the run for seven minutes, which no test can wait for."""
    with Choice("ray", RAY_HEAD).start(TasksSettings()):
        settings = ray._config
        assert settings.grpc_client_keepalive_time_ms() + settings.grpc_client_keepalive_timeout_ms() < 90_000


def test_the_autoscaler_is_asked_for_the_whole_backlog_until_the_run_stops():
    def asked():
        """Where this cluster's autoscaler, v1, reads it."""
        return json.loads(_internal_kv_get(AUTOSCALER_RESOURCE_REQUEST_CHANNEL) or "[]")

    with Choice("ray", RAY_HEAD).start(TasksSettings()) as backend:
        for end in (lambda outcomes: outcomes.close(), lambda _: backend.stop()):
            outcomes = backend.run([Task(tasks.nap, (0.5,))] * 500, 60)
            next(outcomes)
            wait_for(lambda: len(asked()) > 450, seconds=30, pause=0.2)
            end(outcomes)
            wait_for(lambda: not asked(), seconds=30, pause=0.2)


def test_rays_autoscaler_answers_a_large_backlog_with_all_the_charts_workers(monkeypatch):
    cluster = rendered("--set", "workers.max=8,workers.cpus=4")["RayJob"]["spec"]["rayClusterSpec"]
    _, variables = ray_container(cluster["headGroupSpec"], "head", "127.0.0.1", "127.0.0.1")
    monkeypatch.setenv(MOST_CPUS, variables[MOST_CPUS])
    # The chart's autoscaler is v2.
    monkeypatch.setattr("ray.autoscaler.v2.utils.cached_is_autoscaler_v2", True)
    with Choice("ray", RAY_HEAD).start(TasksSettings()) as backend:
        backend.cluster.ask_for([Task(abs)] * 500)
        state = get_cluster_resource_state(ray._private.worker.global_worker.gcs_client)
    question = SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs={"workers": NodeTypeConfig("workers", 0, 8, resources={"CPU": 4})},
        cluster_resource_constraints=list(state.cluster_resource_constraints),
    )
    assert sum(each.count for each in ResourceDemandScheduler().schedule(question).to_launch) == 8


def test_a_whole_node_is_killed(ray_cluster, study, undisturbed):
    with servers.ray_node(ray_cluster, "doomed") as node, started("run", study, "--address", RAY_HEAD) as run:
        wait_for(lambda: descendants(node.process, "ray::attempt"), run, pause=0.002)
        node.kill()
        assert run.wait() == 0, run.communicate()
    assert latest_record(store_of(study))["set_aside"] == []
    assert_same_store(store_of(study), undisturbed, tolerance=1e-7)


def test_a_task_that_kills_its_node_is_lost_and_its_neighbour_is_not(ray_cluster, tmp_path):
    """Only the node that is started here is large enough for them. It is replaced, as a pod would be."""
    tries = tmp_path / "tries"
    given = [
        Task(tasks.kill_the_node, (tries,), cpus=2),
        Task(tasks.wait_at_first, (f"{tries}-neighbour",), cpus=2),
    ]
    with Choice("ray", RAY_HEAD).start(TasksSettings(retries=1)) as backend, ThreadPoolExecutor() as pool:
        outcomes = pool.submit(lambda: dict(backend.run(given, 900)))
        for pod in count():
            with servers.ray_node(ray_cluster, f"pod-{pod}", cpus=4) as node:
                wait_for(
                    lambda node=node: outcomes.done() or not descendants(node.process, "raylet/raylet"),
                    pause=0.2,
                )
            if outcomes.done():
                break
    assert type(outcomes.result()[0]) is Lost
    assert outcomes.result()[1] == "survived"
    assert len(tries.read_text()) <= 2
