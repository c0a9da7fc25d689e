# Publishes a release when a tag such as v1.2.3 is pushed. docs/contributing/developing.md says what the repository must provide.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4.2.2
      - run: rustup default 1.95.0
      - run: hack/dist binaries
      - uses: actions/upload-artifact@v4.6.2
        with:
          name: ${{ matrix.runner }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
      DOWNLOAD_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v4.2.2
      - name: Check the tag and the registry
        run: |
          grep -qx "appVersion: ${GITHUB_REF_NAME#v}" charts/tfjob-operator/Chart.yaml
          test -n "$REGISTRY"
      - run: rustup default 1.95.0
      - run: hack/audit
      - uses: actions/download-artifact@v4.3.0
        with:
          path: dist
          merge-multiple: true
      - run: hack/dist rest
      - name: Push the image and the chart
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          image=$REGISTRY/tfjob-operator:$version
          docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          for architecture in amd64 arm64; do
            docker load --input "dist/tfjob-operator-image-$architecture.tar"
            docker tag "tfjob-operator:$version" "$image-$architecture"
            docker push "$image-$architecture"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          .cache/bin/helm push "dist/tfjob-operator-$version.tgz" "oci://$REGISTRY/charts"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
