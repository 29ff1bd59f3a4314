# Releases the version in Cargo.toml. See docs/releasing.md.
name: Release

on: workflow_dispatch

permissions: {}

concurrency:
  group: release

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  IMAGE: ${{ vars.IMAGE }}
  MATURIN: 1.17.3
  NPM: 11.19.1
  UV: 0.12.21

jobs:
  plan:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      version: ${{ steps.plan.outputs.version }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # for the tags
          persist-credentials: false
      - id: plan
        env:
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          fail() { echo "::error::$1"; exit 1; }
          version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
          [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ] || fail "Release from $DEFAULT_BRANCH."
          [ -n "$IMAGE" ] || fail "Set the repository variable IMAGE. See docs/releasing.md."
          [ -z "$(git tag --list "v$version")" ] || fail "v$version exists. Raise the version in Cargo.toml."
          echo "version=$version" >>"$GITHUB_OUTPUT"

  binary:
    needs: plan
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update --target "$TARGET"
          if [ "$RUNNER_OS" = Linux ]; then
            sudo apt-get update
            sudo apt-get install --yes musl-tools
            export "CC_${TARGET//-/_}=musl-gcc"
          fi
          cargo build --profile dist --locked --target "$TARGET" --bin mcpscore --example weather
          mkdir dist
          cp "target/$TARGET/dist/mcpscore$SUFFIX" "dist/mcpscore-$TARGET$SUFFIX"
      - name: Audit the example server with it
        run: |
          "dist/mcpscore-$TARGET$SUFFIX" --fail-under 90 --stdio "target/$TARGET/dist/examples/weather"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: binary-${{ matrix.target }}
          path: dist/
          if-no-files-found: error
      - name: Build the wheel
        run: |
          # The binary is static, so one wheel serves both C libraries.
          tags=()
          if [ "$RUNNER_OS" = Linux ]; then
            tags=(--compatibility manylinux_2_17 musllinux_1_2)
            export "CC_${TARGET//-/_}=musl-gcc"
          fi
          pipx run "maturin==$MATURIN" build --profile dist --target "$TARGET" --out wheels "${tags[@]}"
          pipx run --spec ./wheels/*.whl mcpscore --version
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: package-${{ matrix.target }}
          path: wheels/
          if-no-files-found: error

  npm:
    needs: binary
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: binary-*
          merge-multiple: true
          path: dist
      - run: node packaging/npm/pack.js dist tarballs
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: package-npm
          path: tarballs/
          if-no-files-found: error

  # Each on a runner of its own architecture, so nothing is emulated.
  image:
    needs: [plan, binary]
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, arch: x86_64 }
          - { os: ubuntu-24.04-arm, arch: aarch64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write # the image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: binary-${{ matrix.arch }}-unknown-linux-musl
          path: dist
      - name: Build and push
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ needs.plan.outputs.version }}-${{ matrix.arch }}
        run: |
          mv dist/mcpscore-* dist/mcpscore
          docker build --build-arg PREBUILT=true --build-arg BUILDER=debian:bookworm-slim \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "$IMAGE:$TAG" .
          docker run --rm --entrypoint mcpscore "$IMAGE:$TAG" --version
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$IMAGE:$TAG"

  publish:
    needs: [plan, image, npm]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write # the tags and the release
      packages: write # the image
    env:
      VERSION: ${{ needs.plan.outputs.version }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: binary-*
          merge-multiple: true
          path: dist
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: package-*
          merge-multiple: true
          path: packages
      - name: Join the images, and pin the result
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION-x86_64" "$IMAGE:$VERSION-aarch64"
          digest=$(docker buildx imagetools inspect "$IMAGE:$VERSION" --format '{{json .Manifest}}' | jq -r .digest)
          docker logout "${IMAGE%%/*}"
          if ! docker pull "$IMAGE@$digest"; then
            echo "::error::Users could not pull the image. Make the package public, and run this job again."
            exit 1
          fi
          .ci/pin-release "$VERSION" "$IMAGE@$digest" dist
      # The commit is on no branch, so the default branch goes on building from source.
      - name: Tag and release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git add action.yml host
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Release $VERSION"
          git push origin "HEAD:refs/tags/v$VERSION"
          if [[ $VERSION == *-* ]]; then
            gh release create "v$VERSION" dist/* packages/* --verify-tag --generate-notes --prerelease
          else
            gh release create "v$VERSION" dist/* packages/* --verify-tag --generate-notes
            # Last, so that the major tag never names files that are not there yet.
            git push --force origin "HEAD:refs/tags/v${VERSION%%.*}"
          fi

  registries:
    needs: [plan, publish]
    if: vars.PUBLISH_PACKAGES == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    environment: registries
    permissions:
      id-token: write # trusted publishing
    env:
      VERSION: ${{ needs.plan.outputs.version }}
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: package-*
          merge-multiple: true
          path: packages
      - run: pipx run "uv==$UV" publish --trusted-publishing always packages/*.whl
      - name: Publish the binaries, and then the launcher that needs them
        run: |
          tag=latest
          [[ $VERSION != *-* ]] || tag=next
          for tarball in packages/mcpscore-cli-[a-z]*.tgz "packages/mcpscore-cli-$VERSION.tgz"; do
            npx --yes "npm@$NPM" publish --tag "$tag" "./$tarball"
          done
