# Hunts a CMake project's tests. Copy it to .github/workflows/, and set the repository variable
# DEADHEAT_DEB to the address of Deadheat's .deb.
name: Deadheat

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write

jobs:
  hunt:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5

      - name: Install Deadheat
        env:
          DEADHEAT_DEB: ${{ vars.DEADHEAT_DEB }}
        run: |
          curl --fail --location --output "$RUNNER_TEMP/deadheat.deb" "$DEADHEAT_DEB"
          sudo apt-get update
          sudo apt-get install --yes "$RUNNER_TEMP/deadheat.deb"

      - name: Build
        run: |
          CC=deadheat-cc CXX=deadheat-c++ cmake -B build -DCMAKE_BUILD_TYPE=Debug
          cmake --build build --parallel 4

      # A pull request fails only on what the last hunt of main did not have.
      - name: Fetch the baseline
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: deadheat-out
          key: deadheat-${{ github.event.pull_request.base.sha }}
          restore-keys: deadheat-

      - name: Hunt
        run: |
          options=()
          if [[ -d deadheat-out ]]; then
            mv deadheat-out baseline
            options+=(--baseline baseline)
          fi
          deadheat ctest --time 5m --jobs 4 "${options[@]}" build

      - name: Keep the baseline
        if: ${{ !cancelled() && github.event_name == 'push' && hashFiles('deadheat-out/report.sarif') != '' }}
        uses: actions/cache/save@v4
        with:
          path: deadheat-out
          key: deadheat-${{ github.sha }}

      - name: Show the findings in the code
        if: ${{ !cancelled() && hashFiles('deadheat-out/report.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: deadheat-out/report.sarif
          category: deadheat

      - name: Keep the report and the schedules
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: deadheat
          path: deadheat-out
