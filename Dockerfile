# One image for Prefect, MLflow and the worker, so that servers and clients share their versions.
FROM python:3.11.14-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner 1000 --group 1000 /workspace /artifacts

COPY pyproject.toml constraints.txt README.md /source/
COPY windtwin /source/windtwin
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres,cluster]"

USER 1000:1000
# The user may have no home folder, and several libraries keep caches there.
ENV HOME=/tmp
WORKDIR /workspace
CMD ["windtwin", "--help"]
