name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/run
        env:
          # The least that the runner's kernel must offer. ABI 6 is Linux 6.12.
          DTRUN_TEST_LANDLOCK_ABI: 6

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./
        with:
          args: --platform native,wasm32-wasip1 --untrusted
          working-directory: examples/no-std
