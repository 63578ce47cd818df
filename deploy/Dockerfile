# Build from the repository's top folder: docker build -f deploy/Dockerfile -t mongocdc .

FROM golang:1.26 AS source
ENV CGO_ENABLED=0 GOFLAGS=-trimpath
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY shared shared
COPY services services
COPY cmd cmd

FROM source AS build
ARG VERSION=""
RUN go build -o /out/ -ldflags "-s -w -X github.com/mongocdc/mongocdc/shared/version.release=$VERSION" ./cmd/mongocdc \
 && mkdir /data

FROM scratch AS base
COPY --from=source /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
ENV PATH=/bin
USER 65532:65532

# The sample shop and its subscriber, for the demo profile of compose.yaml.
FROM source AS build-demo
COPY go.work go.work.sum ./
COPY test test
RUN go build -o /out/ -ldflags "-s -w" ./test/demo/traffic ./test/demo/subscriber

FROM base AS demo
COPY --from=build-demo /out/ /bin/

FROM base AS mongocdc
COPY --from=build /out/ /bin/
# Only `mongocdc run` writes anything. A volume mounted here takes this folder's owner.
COPY --from=build --chown=65532:65532 /data /data
ENV MONGOCDC_DATA=/data
ENTRYPOINT ["mongocdc"]
