# Both images are Debian of one release, so that the binary finds the C library it was linked to.
ARG BUILDER=rust:1.95-slim-bookworm
ARG RUNTIME=node:24-bookworm-slim

FROM ${BUILDER} AS build
ARG PROFILE=release
# `true` takes dist/mcpscore and compiles nothing, so any image with a shell will do as BUILDER.
ARG PREBUILT=false
WORKDIR /source
COPY . .
RUN if [ "${PREBUILT}" = true ]; then install -D dist/mcpscore /out/bin/mcpscore; \
    else cargo install --locked --path . --profile "${PROFILE}" --root /out; fi

FROM ${RUNTIME}
ARG UV_VERSION=0.13.15
# A server can use only the runtimes of this image: the job's toolchains are not mounted.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates git python-is-python3 python3-venv tini \
    && rm -rf /var/lib/apt/lists/*
# npm and pip also tell the package audit where their registries are.
RUN python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir --only-binary :all: "uv==${UV_VERSION}" \
    && ln -s /opt/uv/bin/uv /opt/uv/bin/uvx /opt/uv/bin/pip /usr/local/bin/
COPY --from=build /out/bin/mcpscore /usr/local/bin/mcpscore
COPY entrypoint.sh /entrypoint.sh

# No USER: GitHub requires root. The binary starts servers as the workspace's owner.
ENTRYPOINT ["/entrypoint.sh"]
