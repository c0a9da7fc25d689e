# From the repository's root: docker build -f hack/Dockerfile -t tfjob-operator:0.1.0 .
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY crates crates
COPY e2e e2e
RUN cargo build --release --locked --package tfjob-operator

# The binary and the C library that it links, which also resolves DNS names. No shell.
RUN mkdir -p /image/etc \
    && cp target/release/tfjob-operator /image/ \
    && ldd /image/tfjob-operator | grep -o '/lib[^ ]*' | xargs cp --dereference --parents --target-directory /image \
    && echo 'hosts: files dns' >/image/etc/nsswitch.conf

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/tfjob-operator"]
