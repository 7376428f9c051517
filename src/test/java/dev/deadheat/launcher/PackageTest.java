package dev.deadheat.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Both packages, unpacked outside the checkout and made read-only. */
class PackageTest {
  private static final String NOBODY = "65534";

  @TempDir Path folder;

  @Test
  void bothWorkWithoutTheCheckoutOrItsJava() throws IOException {
    Assumptions.assumeFalse(
        System.getProperty("java.home").contains("/deadheat/debian/"),
        "this JDK runs only from where it lies");
    Shell shell = Shell.in(folder).timeout(Duration.ofMinutes(5));
    shell.run(Shell.HOME.resolve("scripts/package"), "dist").expect(0);
    shell
        .run(
            "sh",
            "-ec",
            """
            mkdir 'a préfix' && tar -xf dist/*.tar.gz -C 'a préfix' --strip-components=1
            dpkg-deb --extract dist/*.deb deb
            diff -r 'a préfix' deb/usr
            mkdir -m 777 work && chmod -R a-w 'a préfix' && chmod 755 .
            """)
        .expect(0);
    Path prefix = folder.resolve("a préfix");
    try {
      use(
          prefix,
          Shell.in(folder.resolve("work"))
              .env("HOME", "/nonexistent")
              .unset("XDG_CACHE_HOME")
              .unset("JAVA_HOME")
              .env("PATH", prefix.resolve("bin") + ":/usr/bin:/bin"));
    } finally {
      shell.run("chmod", "-R", "u+w", prefix).expect(0);
    }
  }

  private static void use(Path prefix, Shell shell) {
    List<String> user =
        System.getProperty("user.name").equals("root")
            ? List.of("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups")
            : List.of("env");
    assertThat(
            shell
                .run(
                    user,
                    "deadheat",
                    "hunt",
                    prefix.resolve("share/doc/deadheat/examples/null_after_check.c"))
                .expect(66)
                .out())
        .contains("null_after_check.c:11", "\n  deadheat replay deadheat-out/");
    assertThat(shell.run(user, "deadheat", "doctor").expect(0).out())
        .contains(
            "ok       compiled",
            "ok       patched",
            "ok       ptrace",
            "ok       gdb",
            "ok       ctest");

    shell.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.21)
        project(sample NONE)
        find_package(Deadheat REQUIRED)
        get_target_property(program Deadheat::deadheat IMPORTED_LOCATION)
        message(STATUS "found ${program}")
        """);
    assertThat(shell.run(user, "cmake", "-B", "build").expect(0).out())
        .contains("found " + prefix + "/lib/deadheat/bin/deadheat");

    assertThat(
            shell.run("zcat", prefix.resolve("share/man/man1/deadheat-hunt.1.gz")).expect(0).out())
        .contains("\\-\\-patience");
    String completing =
        "source \"$0\"; COMP_WORDS=(deadheat ctest --lab) COMP_CWORD=2 COMP_LINE='deadheat ctest"
            + " --lab'; _complete_deadheat; echo ${COMPREPLY[*]}";
    assertThat(
            shell
                .run(
                    "bash",
                    "-c",
                    completing,
                    prefix.resolve("share/bash-completion/completions/deadheat"))
                .out())
        .contains("--label-regex");
  }
}
