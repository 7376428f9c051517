package dev.deadheat.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real launcher in a checkout of its own, where a script plays Maven and a jar echoes. */
class LauncherTest {
  private static final String ECHO =
      """
      class Echo {
        void main(String[] arguments) throws Exception {
          String line = String.join("|", arguments) + "|" + System.getProperty("deadheat.home")
              + "|" + System.getenv("DEADHEAT_USER_LC_ALL") + "|";
          System.out.write(line.getBytes("UTF-8"));
          System.in.transferTo(System.out);
          System.out.flush();
          System.exit(66);
        }
      }
      """;
  private static final String MAVEN =
      """
      #!/bin/sh -e
      cat >/dev/null
      cd "$CHECKOUT"
      echo built >>builds
      "$JAVA_HOME/bin/javac" -d target src/main/Echo.java
      "$JAVA_HOME/bin/jar" -c -f target/deadheat.jar -e Echo -C target Echo.class
      mkdir -p target/probe
      touch target/probe/libdeadheat.so target/build.stamp
      """;

  @TempDir Path folder;
  private Path checkout;
  private Path link;
  private Shell shell;

  @BeforeEach
  void makeCheckout() throws IOException {
    checkout = Files.createDirectory(folder.toRealPath().resolve("déjà vu"));
    Shell inside = Shell.in(checkout);
    inside.run("cp", "-r", Shell.HOME.resolve("bin"), Shell.HOME.resolve("scripts"), ".").expect(0);
    inside.write("src/main/Echo.java", ECHO);
    Path maven = inside.write("tools/mvn", MAVEN);
    assertThat(maven.toFile().setExecutable(true)).isTrue();
    link = Files.createSymbolicLink(folder.resolve("link"), checkout.resolve("bin/deadheat"));
    shell =
        Shell.in(folder)
            .env("PATH", maven.getParent() + ":" + System.getenv("PATH"))
            .env("CHECKOUT", checkout.toString())
            .env("LANG", "C")
            .unset("LC_ALL");
  }

  @Test
  void buildsOnlyWhenNeededAndPassesEverythingThrough() throws IOException {
    Shell.Result first = shell.stdin("input").run(link, "é", "a b").expect(66);
    assertThat(first.out()).isEqualTo("é|a b|" + checkout + "||input");
    assertThat(first.err()).contains("building");

    Files.writeString(checkout.resolve("target/deadheat.aot"), "damaged".repeat(1000));
    Shell.Result second = shell.env("LC_ALL", "POSIX").run(link, "é").expect(66);
    assertThat(second.out()).isEqualTo("é|" + checkout + "|POSIX|");
    assertThat(second.err()).isEmpty();
    assertThat(Files.readAllLines(checkout.resolve("builds"))).hasSize(1);

    Files.writeString(checkout.resolve("src/main/Echo.java"), "not Java");
    Shell.Result broken = shell.run(link).expect(1);
    assertThat(broken.out()).isEmpty();
    assertThat(broken.err()).contains("Echo.java", "the build failed");
  }

  @Test
  void twoFirstUsesBuildOnce() throws IOException {
    Shell.Result both = shell.run("sh", "-c", "\"$0\" one & \"$0\" two; wait", link).expect(0);
    assertThat(both.out()).contains("one|", "two|");
    assertThat(Files.readAllLines(checkout.resolve("builds"))).hasSize(1);
  }
}
