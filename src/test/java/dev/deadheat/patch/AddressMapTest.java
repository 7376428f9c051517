package dev.deadheat.patch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class AddressMapTest {
  @Property(seed = "1", tries = 200)
  void findsEachInstructionAndNothingBetween(
      @ForAll @Size(max = 200) Set<@IntRange(max = 499) Integer> starts) {
    BitSet instructions = new BitSet();
    starts.forEach(instructions::set);
    AddressMap map = new AddressMap(instructions, 500);
    instructions.stream().forEach(offset -> map.add(offset * 7));
    for (int offset = -1; offset < 500; offset++) {
      assertThat(map.copyOf(offset)).isEqualTo(starts.contains(offset) ? offset * 7 : -1);
    }
  }
}
