# The image of the gate server: docker build -t signalbox .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -tags kustomize_disable_go_plugin_support -trimpath -ldflags=-s -o /signalbox .

# The server talks only to the API server, whose CA comes with its ServiceAccount.
FROM scratch
COPY --from=build /signalbox /signalbox
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/signalbox"]
CMD ["gate", "serve"]
