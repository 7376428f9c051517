package dev.deadheat.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.finding.Frame;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FrameTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "queue::Queue<T>::push::h0123456789abcdef | queue::Queue::push",
        "<queue::Queue<T> as core::ops::drop::Drop>::drop | queue::Queue::drop",
        "<queue::Queue<u32>>::push::<fn() -> u8> | queue::Queue::push",
        "<&mut queue::Queue as core::fmt::Debug>::fmt | queue::Queue::fmt",
        "queue::io::<impl std::io::Read for queue::Pipe>::read | queue::Pipe::read",
        "queue::spawn::<u8>::{closure#0} | queue::spawn::{closure#0}",
        "std::vector<int>::push_back(int const&) | std::vector::push_back",
      })
  void aShortNameKeepsItsType(String function, String expected) {
    assertThat(new Frame(function, null, 0).shortName()).isEqualTo(expected);
  }
}
