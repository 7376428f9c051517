package dev.deadheat.runner.kernel;

import dev.deadheat.model.BadInputException;
import dev.deadheat.os.Subprocess;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A fresh filesystem in a sparse raw image. */
public final class ScratchDisk {
  private static final int BLOCK = 4096;

  /** {@code options} keep mkfs from asking, and from leaving work to the guest. */
  private record Recipe(String debianPackage, String options, List<String> modules) {}

  private final Path image;
  private final String filesystem;

  /** The blocks that mkfs wrote, by offset. */
  private final Map<Long, byte[]> fresh = new TreeMap<>();

  private ScratchDisk(Path image, String filesystem) {
    this.image = image;
    this.filesystem = filesystem;
  }

  /**
   * Makes it in the folder.
   *
   * @throws BadInputException if the filesystem's mkfs is missing or fails
   */
  public static ScratchDisk create(String filesystem, Path folder) throws IOException {
    Recipe recipe = recipe(filesystem);
    String mkfs = "mkfs." + filesystem;
    Path tool =
        HostCommands.find(mkfs)
            .orElseThrow(
                () ->
                    new BadInputException(
                        "--disk %s needs %s, which is missing. Install %s, or check the name."
                            .formatted(filesystem, mkfs, recipe.debianPackage())));
    ScratchDisk disk = new ScratchDisk(folder.resolve("disk.img").toAbsolutePath(), filesystem);
    disk.reset();
    Stream<String> options =
        Stream.of(recipe.options().split(" ", -1)).filter(option -> !option.isEmpty());
    Subprocess result =
        HostCommands.run(
            tool.toString(), Stream.concat(options, Stream.of(disk.image.toString())).toList());
    if (result.status() != 0) {
      throw new BadInputException(
          "%s could not make the scratch disk. Mend what it says, or name another filesystem.\n%s"
              .formatted(mkfs, result.lastWords()));
    }
    disk.remember();
    return disk;
  }

  public Path image() {
    return image;
  }

  /** Those that mounting it needs, unless they are built in. */
  public List<String> modules() {
    return Stream.concat(
            Stream.of("virtio_pci", "virtio_blk"), recipe(filesystem).modules().stream())
        .toList();
  }

  /**
   * Puts the image back as mkfs left it. QEMU may have it open, but no guest may have it mounted.
   */
  public void reset() throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
      file.setLength(0);
      file.setLength(size());
      for (Map.Entry<Long, byte[]> block : fresh.entrySet()) {
        file.seek(block.getKey());
        file.write(block.getValue());
      }
    }
  }

  private void remember() throws IOException {
    byte[] zeros = new byte[BLOCK];
    byte[] block = new byte[BLOCK];
    try (InputStream in = new BufferedInputStream(Files.newInputStream(image), 1 << 20)) {
      for (long offset = 0; in.readNBytes(block, 0, BLOCK) == BLOCK; offset += BLOCK) {
        if (!Arrays.equals(block, zeros)) {
          fresh.put(offset, block.clone());
        }
      }
    }
  }

  /** Near the least that each mkfs takes. */
  private long size() {
    return switch (filesystem) {
          case "ext2", "ext3", "ext4", "jfs", "reiserfs" -> 64L;
          case "xfs" -> 300L;
          default -> 256L;
        }
        << 20;
  }

  private static Recipe recipe(String type) {
    List<String> own = List.of(type);
    return switch (type) {
      case "ext2", "ext3", "ext4" ->
          new Recipe("e2fsprogs", "-q -F -E lazy_itable_init=0 -b 4096", List.of("ext4", type));
      case "btrfs" -> new Recipe("btrfs-progs", "-q -f", own);
      case "xfs" -> new Recipe("xfsprogs", "-q -f", own);
      case "jfs" -> new Recipe("jfsutils", "-q", own);
      case "reiserfs" -> new Recipe("reiserfsprogs", "-q -f -f -s 513", own);
      case "f2fs" -> new Recipe("f2fs-tools", "-q -f", own);
      case "vfat", "msdos" -> new Recipe("dosfstools", "", withCharsets(type));
      case "exfat" -> new Recipe("exfatprogs", "", withCharsets(type));
      case "udf" -> new Recipe("udftools", "-b 512", withCharsets(type));
      default -> new Recipe("the package that has it", "", own);
    };
  }

  /** The guest has no modprobe for the kernel to ask. */
  private static List<String> withCharsets(String type) {
    return List.of(type, "nls_cp437", "nls_ascii", "nls_iso8859_1", "nls_utf8");
  }
}
