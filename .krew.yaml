# A template for krew-release-bot, which fills in the tag, the addresses and the checksums.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: signalbox
spec:
  version: {{ .TagName }}
  homepage: https://github.com/signalbox-console/signalbox
  shortDescription: Watch and operate Flagger and Argo rollouts
  description: |
    A terminal console for Flagger Canaries and Argo Rollouts. It shows where a
    release's traffic really goes and whether the pods there are ready, and it
    approves, aborts and migrates releases.
  platforms:
  - selector:
      matchLabels: {os: linux, arch: amd64}
    {{ addURIAndSha "https://github.com/signalbox-console/signalbox/releases/download/{{ .TagName }}/signalbox_{{ .TagName }}_linux_amd64.tar.gz" .TagName }}
    bin: signalbox
  - selector:
      matchLabels: {os: linux, arch: arm64}
    {{ addURIAndSha "https://github.com/signalbox-console/signalbox/releases/download/{{ .TagName }}/signalbox_{{ .TagName }}_linux_arm64.tar.gz" .TagName }}
    bin: signalbox
  - selector:
      matchLabels: {os: darwin, arch: amd64}
    {{ addURIAndSha "https://github.com/signalbox-console/signalbox/releases/download/{{ .TagName }}/signalbox_{{ .TagName }}_darwin_amd64.tar.gz" .TagName }}
    bin: signalbox
  - selector:
      matchLabels: {os: darwin, arch: arm64}
    {{ addURIAndSha "https://github.com/signalbox-console/signalbox/releases/download/{{ .TagName }}/signalbox_{{ .TagName }}_darwin_arm64.tar.gz" .TagName }}
    bin: signalbox
  - selector:
      matchLabels: {os: windows, arch: amd64}
    {{ addURIAndSha "https://github.com/signalbox-console/signalbox/releases/download/{{ .TagName }}/signalbox_{{ .TagName }}_windows_amd64.zip" .TagName }}
    bin: signalbox.exe
  - selector:
      matchLabels: {os: windows, arch: arm64}
    {{ addURIAndSha "https://github.com/signalbox-console/signalbox/releases/download/{{ .TagName }}/signalbox_{{ .TagName }}_windows_arm64.zip" .TagName }}
    bin: signalbox.exe
