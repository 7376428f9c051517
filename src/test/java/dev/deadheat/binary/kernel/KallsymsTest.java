package dev.deadheat.binary.kernel;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.binary.kernel.Kallsyms.Entry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Tables in each layout of the kernel's scripts/kallsyms.c, among random data. */
class KallsymsTest {
  static final long TEXT = 0xffffffff81000000L;

  enum Layout {
    LINUX_4_4,
    LINUX_4_10,
    LINUX_6_1,
    LINUX_6_4,
    LINUX_6_15
  }

  @Property(tries = 60, seed = "1")
  void decodesWhatWasWritten(@ForAll long seed, @ForAll Layout layout) {
    Random random = new Random(seed);
    List<Entry> entries = entries(random, layout);
    assertThat(Kallsyms.decode(write(entries, layout, random), TEXT)).isEqualTo(entries);
  }

  @Property(tries = 200, seed = "2")
  void damageGivesAllSymbolsOrNone(@ForAll long seed, @ForAll Layout layout) {
    Random random = new Random(seed);
    List<Entry> entries = entries(random, layout);
    ByteBuffer table = write(entries, layout, random);
    table.put(random.nextInt(table.limit()), (byte) random.nextInt());
    assertThat(Kallsyms.decode(table, TEXT).size()).isIn(0, entries.size());
  }

  /** A table for a kernel whose code begins at {@link #TEXT}. */
  static byte[] table(Layout layout) {
    Random random = new Random(1);
    return write(entries(random, layout), layout, random).array();
  }

  private static List<Entry> entries(Random random, Layout layout) {
    List<Entry> entries = new ArrayList<>();
    if (layout != Layout.LINUX_6_15) {
      entries.add(new Entry("current_task", 0x1fb80));
    }
    entries.add(new Entry("_stext", TEXT));
    for (int count = 300 + random.nextInt(400); count > 0; count--) {
      String name = "f" + count + "x".repeat(random.nextInt(50) == 0 ? 200 : random.nextInt(9));
      entries.add(new Entry(name, entries.getLast().address() + random.nextInt(500)));
    }
    return entries;
  }

  private static ByteBuffer write(List<Entry> entries, Layout layout, Random random) {
    byte[] noise = new byte[1 << 15];
    random.nextBytes(noise);
    ByteBuffer out = ElfReader.littleEndian(noise).position(8 * random.nextInt(100));
    boolean hasAddressesFirst = layout.compareTo(Layout.LINUX_6_1) <= 0;
    if (hasAddressesFirst) {
      writeAddresses(out, entries, layout);
    }
    int names = out.putLong(entries.size()).position();
    List<Integer> starts = new ArrayList<>();
    for (Entry entry : entries) {
      starts.add(out.position() - names);
      int length = entry.name().length() + 1;
      if (length >= 0x80) {
        out.put((byte) (length | 0x80)).put((byte) (length >> 7));
      } else {
        out.put((byte) length);
      }
      out.put(("T" + entry.name()).getBytes(US_ASCII));
    }
    align(out);
    for (int index = 0; index < starts.size(); index += 256) {
      out.putInt(starts.get(index));
      if (layout.compareTo(Layout.LINUX_6_1) < 0) {
        out.putInt(0);
      }
    }
    int tokens = align(out).position();
    starts.clear();
    for (int token = 0; token < 256; token++) {
      starts.add(out.position() - tokens);
      String text = token > ' ' && token < 127 ? Character.toString(token) : "t" + token;
      out.put((text + '\0').getBytes(US_ASCII));
    }
    align(out);
    starts.forEach(start -> out.putShort(start.shortValue()));
    if (!hasAddressesFirst) {
      writeAddresses(out, entries, layout);
    }
    return out.rewind();
  }

  private static void writeAddresses(ByteBuffer out, List<Entry> entries, Layout layout) {
    if (layout == Layout.LINUX_4_4) {
      entries.forEach(entry -> out.putLong(entry.address()));
      return;
    }
    for (Entry entry : entries) {
      long address = entry.address();
      out.putInt(
          (int)
              (layout == Layout.LINUX_6_15
                  ? address - TEXT
                  : address >= 0 ? address : TEXT - 1 - address));
    }
    align(out).putLong(TEXT);
  }

  private static ByteBuffer align(ByteBuffer out) {
    return out.put(new byte[-out.position() & 7]);
  }
}
