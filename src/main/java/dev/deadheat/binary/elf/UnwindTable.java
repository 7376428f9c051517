package dev.deadheat.binary.elf;

import dev.deadheat.binary.elf.DwarfCursor.Unreadable;
import dev.deadheat.binary.elf.ElfFile.Range;
import dev.deadheat.binary.elf.ElfFile.Segment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Reads which stretches of code {@code .eh_frame} describes. Stripping keeps them, so they are how
 * functions are found. A function's cold part and a whole PLT each have an entry, too.
 */
public final class UnwindTable {
  /**
   * The code from {@code start} up to, and without, {@code end}. It lies in one executable segment.
   *
   * @param landingPads where exceptions and cancellation enter the code; sorted and distinct
   */
  public record Entry(long start, long end, List<Long> landingPads) {
    public long size() {
      return end - start;
    }

    public boolean contains(long address) {
      return start <= address && address < end;
    }
  }

  private static final long EXTENDED_LENGTH = 0xffffffffL;

  /** Enough for the header of {@code .eh_frame_hdr} or of an LSDA. */
  private static final int LONGEST_HEADER = 40;

  private final ElfFile file;
  private final Map<Long, Cie> cies = new HashMap<>();
  private final List<Entry> entries = new ArrayList<>();
  private long fdesLeft = Long.MAX_VALUE;

  /** Damaged FDEs could all name one huge call-site table, and make the work quadratic. */
  private long callSiteBytesLeft;

  UnwindTable(ElfFile file) {
    this.file = file;
    callSiteBytesLeft = file.segments().stream().mapToLong(Segment::fileSize).sum();
  }

  List<Entry> read() {
    try {
      DwarfCursor records = locate();
      while (records.remaining() > 0 && fdesLeft > 0) {
        long address = records.address();
        long length = records.unsigned(Integer.BYTES);
        if (length == EXTENDED_LENGTH) {
          length = records.unsigned(Long.BYTES);
        }
        // A length of zero is a terminator, but linkers leave some in the middle of the section.
        readRecord(address, records.take(length));
      }
    } catch (Unreadable _) {
      // The entries before the damage are sound.
    }
    return entries.stream().sorted(Comparator.comparingLong(Entry::start)).toList();
  }

  private DwarfCursor locate() throws Unreadable {
    Optional<Range> section = file.section(".eh_frame");
    if (section.isPresent()) {
      return new DwarfCursor(file, section.get().address(), section.get().size());
    }
    DwarfCursor header =
        new DwarfCursor(file, file.unwindHeader().orElseThrow(Unreadable::new), LONGEST_HEADER);
    if (header.nextByte() != 1) {
      throw new Unreadable();
    }
    int pointerEncoding = header.nextByte();
    int countEncoding = header.nextByte();
    header.take(1);
    long start = header.pointer(pointerEncoding);
    // Nothing gives the section's size here, and other data follows it.
    if (countEncoding != DwarfCursor.OMITTED) {
      fdesLeft = header.number(countEncoding);
    }
    return new DwarfCursor(file, start, Long.MAX_VALUE);
  }

  private void readRecord(long address, DwarfCursor record) {
    try {
      long here = record.address();
      long distanceToCie = record.unsigned(Integer.BYTES);
      if (distanceToCie == 0) {
        cies.put(address, Cie.read(record));
        return;
      }
      Cie cie = cies.get(here - distanceToCie);
      if (cie != null) {
        readFde(record, cie);
      }
    } catch (Unreadable e) {
      // The record's length was sound, so the next one can still be read.
    }
  }

  private void readFde(DwarfCursor record, Cie cie) throws Unreadable {
    long start = record.pointer(cie.codeEncoding());
    long size = record.number(cie.codeEncoding());
    if (size == 0) {
      return;
    }
    fdesLeft--;
    DwarfCursor data = cie.hasAugmentation() ? record.block() : record;
    long lsda = cie.lsdaEncoding() == DwarfCursor.OMITTED ? 0 : data.pointer(cie.lsdaEncoding());
    if (isCode(start, size)) {
      entries.add(new Entry(start, start + size, lsda == 0 ? List.of() : landingPads(lsda, start)));
    }
  }

  private List<Long> landingPads(long lsda, long function) throws Unreadable {
    DwarfCursor header = new DwarfCursor(file, lsda, LONGEST_HEADER);
    int baseEncoding = header.nextByte();
    long base = baseEncoding == DwarfCursor.OMITTED ? function : header.pointer(baseEncoding);
    if (header.nextByte() != DwarfCursor.OMITTED) {
      header.leb128(false); // Where the type table lies.
    }
    int encoding = header.nextByte();
    long length = header.leb128(false);
    if (length < 0 || length > callSiteBytesLeft) {
      throw new Unreadable();
    }
    callSiteBytesLeft -= length;
    DwarfCursor callSites = new DwarfCursor(file, header.address(), length).take(length);
    SortedSet<Long> pads = new TreeSet<>();
    while (callSites.remaining() > 0) {
      callSites.number(encoding); // Start.
      callSites.number(encoding); // Length.
      long offset = callSites.number(encoding);
      callSites.leb128(false); // Action.
      if (offset != 0) {
        if (!isCode(base + offset, 1)) {
          throw new Unreadable();
        }
        pads.add(base + offset);
      }
    }
    return List.copyOf(pads);
  }

  private boolean isCode(long start, long size) {
    for (Segment segment : file.codeSegments()) {
      long skipped = start - segment.address();
      if (skipped >= 0 && size > 0 && size <= segment.fileSize() - skipped) {
        return start + size > start;
      }
    }
    return false;
  }
}
