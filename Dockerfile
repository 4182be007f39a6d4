# The image of the gate server and the exporter: docker build -t signalbox .
# `make image` builds the same with no engine, from e2e/image. Change both together.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -tags kustomize_disable_go_plugin_support -trimpath -ldflags=-s -o /signalbox .

# The API server's CA comes with the ServiceAccount.
FROM scratch
COPY --from=build /signalbox /signalbox
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/signalbox"]
CMD ["gate", "serve"]
