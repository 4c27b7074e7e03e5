# Build from the repository's root: docker build --file docker/Dockerfile --tag myocohort:0.4.0 .
ARG BASE=python:3.11.14-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml requirements.txt README.md LICENSE NOTICE ./
# pygeodesic has no wheel for Arm. The compiler stays behind in this stage.
RUN python3 -m venv /opt/myocohort \
    && /opt/myocohort/bin/pip download --quiet --no-cache-dir --disable-pip-version-check --no-deps \
        --only-binary :all: --dest /tmp/wheels --constraint requirements.txt pygeodesic \
    || (apt-get update && apt-get install --yes --no-install-recommends g++)
COPY pipeline pipeline
COPY services services
# As constraints, the pins fix every version without installing the development tools among them.
RUN /opt/myocohort/bin/pip install --quiet --no-cache-dir --disable-pip-version-check \
    --constraint requirements.txt .

FROM ${BASE}
COPY --from=build /opt/myocohort /opt/myocohort
# Unless it finds that file, Ray's dashboard asks the clouds' metadata addresses where it runs.
RUN useradd --uid 10001 --user-group --create-home myocohort \
    && echo '{}' > /home/myocohort/ray_bootstrap_config.yaml \
    && install --directory --owner myocohort --group myocohort /data
# The caches are in /tmp so that the rest may be read-only.
ENV PATH=/opt/myocohort/bin:$PATH \
    HOME=/home/myocohort \
    NUMBA_CACHE_DIR=/tmp/numba \
    MPLCONFIGDIR=/tmp/matplotlib \
    RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ \
    RAY_ENABLE_UV_RUN_RUNTIME_ENV=0
USER 10001:10001
WORKDIR /data
CMD ["myocohort", "--help"]
