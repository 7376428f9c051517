package dev.deadheat.model.identity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.finding.Frame;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          work.constprop.0 | work
          main._omp_fn.1 | main
          (anonymous namespace)::Pool::run(int) const [clone .cold] | Pool::run
          int Queue<int>::pop<long>() const volatile && | Queue::pop
          Pool::operator<<(int) | Pool::operator<<
          Pool::run() const::{lambda(int)#2}::operator()(int) const | Pool::run
          main::$_0::operator()() const | main
          main::{lambda(void*)#1}::_FUN(void*) | main
          test()::$_1::__invoke(void*) | test
          void each<main::{lambda()#1}>(main::{lambda()#1}) | each
          app::main::{{closure}}::h0123456789abcdef | app::main
          """)
  void aFunctionHasOneNameWhateverTheCompilerAdds(String function, String name) {
    assertThat(FunctionNames.of(List.of(new Frame(function, "/a.cpp", 1)))).isEqualTo(name);
  }

  @Test
  void anInlinedLambdaIsNamedByTheTemplateThatCallsItOrElseByItsCaller() {
    Frame lambda = new Frame("operator()", "/a.cpp", 1);
    Frame invoke = new Frame("__invoke<void, Pool::run()::<lambda()>&>", "/usr/include/a.h", 1);
    Frame main = new Frame("main", "/a.cpp", 9);

    assertThat(FunctionNames.of(List.of(lambda, invoke, main))).isEqualTo("Pool::run");
    assertThat(FunctionNames.of(List.of(lambda, main))).isEqualTo("main");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          app: a.c:7: int main(void): Assertion `n == 2' failed. | n == 2
          terminate called after throwing an instance of 'Empty'~  what(): 3 | 'Empty'
          thread 'main' panicked at src/a.rs:3:5:~lost 2 items~note: more | lost items
          /home/ci/a.c:12: CHECK failed: size (-3) | a.c:: CHECK failed: size ()
          error in step 1~worker 2 is done | ""
          """)
  void aComplaintLosesWhatChangesFromRunToRun(String errors, String complaint) {
    assertThat(Complaints.in(errors.replace('~', '\n')).orElse("")).isEqualTo(complaint);
  }
}
