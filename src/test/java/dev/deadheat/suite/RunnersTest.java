package dev.deadheat.suite;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What each runner says of its tests, and what becomes of a project that cannot be hunted. */
class RunnersTest {
  private static final String PYTHON = "/usr/bin/python3";
  private static final String MANIFEST =
      "[package]\nname = \"%s\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

  @TempDir Path folder;
  private Shell shell;

  @BeforeEach
  void openShell() {
    shell = Shell.in(folder).warm();
  }

  private static List<String> states(Hunt hunt) {
    return CtestTest.tests(hunt).values().stream()
        .map(test -> test.get("name").asText() + " " + test.get("state").asText())
        .toList();
  }

  private String refusal(Object... words) {
    return Hunt.run(shell, "test", words).expect(2).result().err();
  }

  @Test
  void mesonGivesEachTestItsFolderVariablesAndRule() {
    Snippets.source(
        shell,
        Snippets.RACE
            + """
            int main(int count, char **words) {
                if (!strcmp(words[1], "placed") && getenv("SET") && !access("meson.build", F_OK)) race();
                both(nothing, nothing);
                if (!strcmp(words[1], "tap")) puts("1..1\\nnot ok 1 - broken");
                return atoi(words[1]);
            }
            """);
    shell.write(
        "meson.build",
        """
        project('sample', 'c')
        program = executable('program', 'program.c')
        test('placed', program, args: 'placed', env: ['SET=1'], workdir: meson.current_source_dir())
        test('must fail', program, args: '3', should_fail: true, suite: 'quiet')
        test('skips', program, args: '77', suite: 'quiet', is_parallel: false)
        test('tap', program, args: 'tap', protocol: 'tap')
        """);
    shell.env("CC", Shell.CC.toString()).run("meson", "setup", "build").expect(0);

    Hunt hunt = Hunt.run(shell, "test", "build", "--runs", 40).expect(66);
    assertThat(states(hunt))
        .containsOnly("placed hunted", "must fail hunted", "skips hunted", "tap not-hunted");
    assertThat(hunt.effects()).containsExactly("crash");
    assertThat(states(Hunt.run(shell, "test", "build", "--suite", "quiet", "--runs", 4).expect(0)))
        .containsOnly("must fail hunted", "skips hunted");
    assertThat(refusal("build", "nonesuch")).contains("meson lists no test");
    assertThat(refusal("build", "-k", "tap")).contains("-k chooses tests of pytest", "by Meson");
    assertThat(refusal(".")).contains("meson setup");

    Hunt behindMeson =
        Hunt.run(shell, "reproduce", "--runs", 20, "meson", "test", "-C", "build", "placed");
    assertThat(behindMeson.expect(66).effects()).containsExactly("crash");
    assertThat(behindMeson.result().err()).contains("deadheat test build");

    shell.write("program.c", "no program");
    assertThat(refusal("build")).contains("the build fails", "program.c");
  }

  @Test
  void safeRustInAWorkspaceGivesNoFinding() {
    shell.write("Cargo.toml", "[workspace]\nmembers = [\"one\", \"two\"]\n");
    shell.write("one/Cargo.toml", MANIFEST.formatted("one"));
    shell.write("one/src/lib.rs", "#[test] #[ignore] fn left_out() { panic!() }");
    shell.write("two/Cargo.toml", MANIFEST.formatted("two"));
    shell.write("two/src/lib.rs", "");
    shell.write(
        "two/tests/sync.rs",
        """
        use std::sync::{mpsc, Arc, Barrier, Condvar, Mutex, Once, RwLock};
        use std::thread;
        #[test]
        fn shares() {
            assert!(std::path::Path::new("tests/sync.rs").exists());
            assert_eq!(std::env::var("CARGO_PKG_NAME").unwrap(), "two");
            let all = Arc::new((Mutex::new(0), Condvar::new(), RwLock::new(vec![0]), Once::new(), Barrier::new(2)));
            let (send, receive) = mpsc::channel();
            let threads: Vec<_> = (0..2).map(|number| {
                let (all, send) = (all.clone(), send.clone());
                thread::spawn(move || {
                    all.3.call_once(|| println!("first"));
                    all.2.write().unwrap().push(number);
                    all.4.wait();
                    *all.0.lock().unwrap() += 1;
                    all.1.notify_all();
                    send.send(all.2.read().unwrap().len().to_string()).unwrap();
                })
            }).collect();
            drop(send);
            drop(all.1.wait_while(all.0.lock().unwrap(), |count| *count < 2));
            assert_eq!(receive.iter().collect::<String>(), "33");
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        }
        #[test]
        #[should_panic]
        fn panics() { thread::spawn(|| panic!()).join().unwrap() }
        """);

    Hunt hunt = Hunt.run(shell, "test", "--runs", 240).expect(0);
    assertThat(states(hunt))
        .containsOnly("sync: shares hunted", "sync: panics hunted", "sync (whole) hunted");
    assertThat(hunt.findings()).isEmpty();
    assertThat(states(Hunt.run(shell, "test", "-p", "two", "--runs", 2, ".", "pan").expect(0)))
        .containsOnly("sync: panics hunted");
    assertThat(refusal("-p", "one")).contains("cargo lists no test");
    assertThat(refusal("--doc")).contains("a doctest cannot be hunted");

    Hunt behindCargo = Hunt.run(shell, "hunt", "--runs", 4, "cargo", "test", "-p", "two").expect(0);
    assertThat(behindCargo.report().toString())
        .contains("deps/sync-")
        .doesNotContain("rustc_driver");
    assertThat(behindCargo.stat("threads")).isGreaterThan(3);

    shell.write("two/src/lib.rs", "no program");
    assertThat(refusal()).contains("the build fails", "src/lib.rs");
  }

  @Test
  void pythonsOwnLinesTellOfADeadlock() {
    shell.write(
        "tests/test_locks.py",
        """
        import threading
        import pytest
        one, two, both = threading.Lock(), threading.Lock(), threading.Barrier(2)
        def take(first, second):
            with first:
                both.wait()
                with second:
                    pass
        def test_plain(tmp_path):
            (tmp_path / "new").mkdir()
        @pytest.mark.parametrize("order", ["a, b: c - d [e]"])
        def test_both(order):
            other = threading.Thread(target=take, args=(two, one))
            other.start()
            take(one, two)
            other.join()
        """);
    Hunt hunt = Hunt.run(shell, "test", "--python", PYTHON, "--runs", 80).expect(66);
    assertThat(states(hunt)).contains("tests/test_locks.py::test_plain no-threads");
    JsonNode deadlock = hunt.findings().getFirst();
    assertThat(deadlock.get("effect").asText()).isEqualTo("deadlock");
    assertThat(deadlock.get("test").asText())
        .isEqualTo("tests/test_locks.py::test_both[a, b: c - d [e]]");
    assertThat(deadlock.get("summary").asText()).contains("take (test_locks.py:7)");
  }

  @Test
  void aThreadThatAnImportStartsIsPartOfEachRun() {
    shell.write(
        "test_pool.py",
        """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        pool.submit(int).result()
        def test_submits():
            assert pool.submit(abs, -1).result() == 1
        """);
    assertThat(states(Hunt.run(shell, "test", "--python", PYTHON, "--runs", 3).expect(0)))
        .containsOnly("test_pool.py::test_submits hunted");
  }

  @Test
  void whatCannotBeListedIsRefused() {
    assertThat(refusal()).contains("no Cargo package and no pytest project");
    assertThat(refusal("nowhere")).contains("is not a folder");
    shell.write("test_nothing.py", "");
    assertThat(refusal("--python", PYTHON)).contains("pytest collects no test");
    shell.write("test_nothing.py", "import unbuilt");
    assertThat(refusal("--python", PYTHON)).contains("cannot collect", "No module named 'unbuilt'");
    shell.run(PYTHON, "-m", "venv", "--without-pip", ".venv").expect(0);
    assertThat(Hunt.run(shell.unset("VIRTUAL_ENV"), "test").expect(2).result().err())
        .contains(".venv/bin/python has no pytest");
  }

  private void listTests(int count, String properties) {
    shell.write(
        "CTestTestfile.cmake",
        String.join(
            "",
            IntStream.range(0, count)
                .mapToObj(
                    number ->
                        "add_test(t%d %s %d)\nset_tests_properties(t%d PROPERTIES TIMEOUT 9 %s)\n"
                            .formatted(
                                number, folder.resolve("program"), number, number, properties))
                .toList()));
  }

  @Test
  void eachTestHasALookBeforeAnyHasMoreAndThoseThatShareAreFavoured() {
    Snippets.build(
        shell,
        """
        _Atomic int count;
        void add(void) { for (int i = 0; i < 40; i++) count++; }
        int main(int _, char **words) { atoi(words[1]) == 5 ? both(add, add) : both(nothing, nothing); }
        """);
    listTests(6, "");
    assertThat(states(Hunt.run(shell, "test", "--runs", 4).expect(0)))
        .contains("t3 hunted", "t4 not-hunted", "t5 not-hunted");
    Hunt resumed = Hunt.run(shell, "test", "--runs", 2, "--resume").expect(0);
    assertThat(CtestTest.tests(resumed).values()).allMatch(test -> test.get("runs").asInt() == 1);

    Hunt longer = Hunt.run(shell, "test", "--runs", 96).expect(0);
    assertThat(CtestTest.tests(longer).get("t5").get("runs").asInt())
        .isGreaterThan(3 * CtestTest.tests(longer).get("t0").get("runs").asInt());
  }

  @Test
  void testsThatShareAFileGiveNoFindingSideBySide() {
    Snippets.build(
        shell,
        """
        #include <fcntl.h>
        #include <sys/file.h>
        int main(void) {
            if (flock(open("busy", O_CREAT | O_RDWR, 0600), LOCK_EX | LOCK_NB)) abort();
            both(nothing, nothing);
            for (volatile int i = 0; i < 300000; i++) {}
        }
        """);
    listTests(4, "");
    Hunt hunt = Hunt.run(shell, "test", "--jobs", 4, "--runs", 80).expect(0);
    assertThat(states(hunt)).containsOnly("t0 hunted", "t1 hunted", "t2 hunted", "t3 hunted");
  }
}
