FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN cargo build --locked --release -p belfry

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -r /var/lib/apt/lists \
    && useradd --system --uid 10001 belfry \
    && install -d -o belfry -m 700 /data
COPY --from=build /source/target/release/belfry /usr/local/bin/
USER 10001
ENV BELFRY_DATA_DIR=/data BELFRY_LISTEN=0.0.0.0:3000
ENV MALLOC_ARENA_MAX=4 MALLOC_MMAP_THRESHOLD_=262144 MALLOC_TRIM_THRESHOLD_=2097152
VOLUME /data
EXPOSE 3000
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:3000/readyz"]
ENTRYPOINT ["belfry"]
CMD ["serve"]
