package dev.deadheat.binary.debuginfo;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceAtomicsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          atomic_store_explicit(&flag, a == b, memory_order_release);      | ATOMIC_OBJECT
          for (int i = 0; i < 9; i++) atomic_store_explicit(&n, i, order); | ATOMIC_OBJECT
          __atomic_store_n(&flag, 1, __ATOMIC_RELAXED); // flag = 1        | ATOMIC_ACCESS
          data = 1; atomic_store_explicit(&flag, 1, order);                | UNKNOWN
          atomic_store_explicit(&flag, count++, order);                    | UNKNOWN
          if ((next = pop())) PUBLISH(head, next);                         | UNKNOWN
          old = head; PUBLISH(head,                                        | UNKNOWN
          }                                                                | UNKNOWN
          copy = atomic_load(&flag);                                       | PLAIN
          void *run(void *p) { if (f(p)) hits++; return p; }               | PLAIN
          name = "atomic_store(&x, 1)"; /* atomic_store(&x, 1); */         | PLAIN
          """)
  void aLineShowsAWriteOnlyIfItHasOneKind(String line, SourceAtomics.Mark mark) {
    assertThat(SourceAtomics.ofLine(line, true)).isEqualTo(mark);
  }
}
