"""The Helm chart, against a real Kubernetes API server with KubeRay's definitions. No pod runs."""

import gzip
import json
import subprocess
import tomllib

import pytest
import ray
import yaml

from myocohort import location
from myocohort.store import groups
from myocohort_services.jobs import Cluster
from tests.cluster.chart import CHART, EXAMPLE, rendered, submit, tool
from tests.cluster.processes import ROOT, wait_for
from tests.cluster.servers import JOBS_API, S3_ENVIRONMENT, TOKEN, TOOLS, Server, listening
from tests.cluster.studies import store_of, study_in

pytestmark = pytest.mark.cluster

ON_A_VOLUME = "mode=cluster,study=,s3.credentialsSecret=,volume.claimName=studies"


@pytest.fixture(scope="module")
def kubernetes(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    (folder / "tokens.csv").write_text("dummy,admin,1,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", folder / "key"], check=True, capture_output=True)
    api = "https://127.0.0.1:6443"
    configuration = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin", "namespace": "study"}}],
        "clusters": [{"name": "test", "cluster": {"server": api, "certificate-authority": "apiserver.crt"}}],
        "users": [{"name": "admin", "user": {"token": "dummy"}}],
    }
    (folder / "config").touch(0o600)
    (folder / "config").write_text(json.dumps(configuration))
    server = [
        *(
            "--etcd-servers=http://127.0.0.1:2379",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
        ),
        *("--endpoint-reconciler-type=none", "--cert-dir=.", "--token-auth-file=tokens.csv"),
        *(f"--service-account-issuer={api}", "--service-account-key-file=key"),
        *("--service-account-signing-key-file=key", "--disable-admission-plugins=ServiceAccount"),
    ]

    def ready():
        asking = [TOOLS / "bin/kubectl", "get", "--raw=/readyz"]
        return listening(6443) and subprocess.run(asking, capture_output=True).returncode == 0

    with (
        pytest.MonkeyPatch.context() as patch,
        Server(folder / "etcd.log", [TOOLS / "bin/etcd"], lambda: listening(2379)),
    ):
        patch.setenv("KUBECONFIG", str(folder / "config"))
        patch.setenv("HOME", str(folder))
        with Server(folder / "api.log", [TOOLS / "bin/kube-apiserver", *server], ready):
            for file in (shared / "data/kuberay-crds").glob("*.yaml.gz"):
                tool(
                    "kubectl",
                    "apply",
                    "--server-side",
                    "-f-",
                    given=gzip.decompress(file.read_bytes()).decode(),
                )
            wait_for(lambda: tool("kubectl", "api-resources").count("ray.io/v1") == 2, pause=0.2)
            tool("kubectl", "create", "namespace", "study")
            tool("kubectl", "label", "namespace", "study", "pod-security.kubernetes.io/enforce=restricted")
            yield


@pytest.mark.usefixtures("kubernetes")
@pytest.mark.parametrize(
    ("kind", "values"), [("rayjob", "s3.caConfigMap=authority"), ("raycluster", ON_A_VOLUME)]
)
def test_the_chart_installs_and_its_pods_pass_as_restricted(kind, values):
    manifest = tool("helm", "template", kind, CHART, *EXAMPLE, "--set", values)
    tool("kubectl", "apply", "--dry-run=server", "--validate=strict", "-f-", given=manifest)
    tool("helm", "install", kind, CHART, *EXAMPLE, "--set", values)
    found = tool("kubectl", "get", f"{kind}/{kind}", f"networkpolicy/{kind}", "--output=json")
    installed, policy = (item["spec"] for item in json.loads(found)["items"])
    cluster = installed.get("rayClusterSpec", installed)
    assert cluster["authOptions"] == {"mode": "token", "secretName": "myocohort-token"}

    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        pod = {"apiVersion": "v1", "kind": "Pod", **group["template"]}
        assert policy["podSelector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
        pod["metadata"]["name"] = "trial"
        autoscaler = {key: cluster["autoscalerOptions"][key] for key in ("securityContext", "volumeMounts")}
        pod["spec"]["containers"].append({"name": "autoscaler", "image": "any", **autoscaler})
        tool("kubectl", "create", "--dry-run=server", "-f-", given=json.dumps(pod))
    del pod["spec"]["securityContext"]
    refusal = tool("kubectl", "create", "--dry-run=server", "-f-", given=json.dumps(pod), succeeds=False)
    assert "violates PodSecurity" in refusal


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ("study=", "A job needs a study"),
        ("study=study.toml", "/study"),
        ("study=/data/study.toml", "not on the volume"),
        ("mode=cluster", "runs no study by itself"),
        ("image.repository=", "/image/repository"),
        ("image.tag=latest", "/image/tag"),
        ("image.repository=registry/myocohort:0.1.0", "/image/repository"),
        ("image.tag=@sha256:abc", "/image/tag"),
        ("volume.mountPath=/tmp", "/volume/mountPath"),
        ("tokenSecret=", "/tokenSecret"),
        ("workers.min=9", "workers.min is above"),
        ("workers.memory=16", "/workers/memory"),
        ("workers.maximum=3", "maximum"),
        ("s3.credentialsSecret=", "could reach no study"),
        ("s3.cloudIdentity=true", "not both"),
        ("s3.endpoint=https://key:secret@host", "/s3/endpoint"),
        ("networkPolicy.operatorNamespace=", "operatorNamespace"),
    ],
)
def test_values_that_could_not_work_are_refused(values, words):
    assert words in tool("helm", "template", "trial", CHART, *EXAMPLE, "--set", values, succeeds=False)


def test_the_chart_names_the_versions_that_are_built():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["appVersion"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert chart["annotations"]["rayVersion"] == ray.__version__


def test_every_pod_is_given_the_private_authority():
    cluster = rendered("--set", "s3.caConfigMap=hospital")["RayJob"]["spec"]["rayClusterSpec"]
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        pod = group["template"]["spec"]
        [container] = pod["containers"]
        [bundle] = [each["value"] for each in container["env"] if each["name"] == "AWS_CA_BUNDLE"]
        [volume] = [each for each in pod["volumes"] if each.get("configMap", {}).get("name") == "hospital"]
        [mount] = [each for each in container["volumeMounts"] if each["name"] == volume["name"]]
        assert bundle == f"{mount['mountPath']}/{volume['configMap']['items'][0]['path']}"


def run_entrypoint(release, study):
    """Gives the job once it has ended, and its log."""
    submit(rendered("--set-literal", f"study={study}", release=release)["RayJob"]["spec"], JOBS_API)
    cluster = Cluster(JOBS_API)
    log = "".join(cluster.follow(cluster.job(release)))
    return cluster.job(release), log


@pytest.mark.usefixtures("ray_cluster", "s3")
@pytest.mark.parametrize(
    ("bucket", "state", "words"),
    [("studies", "cancelled", "There is no file"), ("no-such-bucket", "failed", "NoSuchBucket")],
)
def test_only_what_may_pass_is_a_failure_which_kuberay_tries_again(bucket, state, words):
    job, log = run_entrypoint(bucket, f"s3://{bucket}/absent.toml")
    assert job.state == state
    assert words in log


@pytest.mark.usefixtures("ray_cluster")
def test_the_entrypoint_runs_and_a_subject_set_aside_is_no_failure(table_on_s3):
    rows = location.read_bytes(table_on_s3).decode().splitlines()[:3]
    table = f"{location.parent(table_on_s3)}/one-missing.csv"
    location.write_bytes(table, "\n".join([*rows, rows[-1].replace("sim-", "absent-")]).encode())
    study = study_in("s3://studies/the chart's $HOME", table)
    job, log = run_entrypoint("set-aside", study)
    assert job.exit_status == 0, log
    assert "subject absent-0002" in log
    assert groups.open_group(store_of(study), "rv").ejection_fraction.notnull().values.tolist() == [
        True,
        True,
        False,
    ]


def test_the_compose_file_is_valid_and_publishes_on_loopback_only(monkeypatch):
    arguments = ("--file", ROOT / "docker/compose.yaml", "config", "--format=json")
    for name, value in S3_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("RAY_AUTH_TOKEN", "")
    assert "choose a token" in tool("docker-compose", *arguments, succeeds=False)
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)
    services = json.loads(tool("docker-compose", *arguments))["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
