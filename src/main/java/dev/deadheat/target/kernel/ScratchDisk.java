package dev.deadheat.target.kernel;

import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A fresh filesystem in a sparse raw image.
 *
 * @param filesystem the type that {@code mount} takes
 * @param modules those that mounting needs, unless they are built in
 */
public record ScratchDisk(Path image, String filesystem, List<String> modules) {
  /** XFS takes no less than 300 MiB. */
  private static final long SIZE = 512L << 20;

  /** {@code options} keep mkfs from asking, and from leaving work to the guest. */
  private record Recipe(String tool, String debianPackage, String options, List<String> modules) {}

  /**
   * Makes it in the folder.
   *
   * @throws BadInputException if the filesystem's mkfs is missing or fails
   */
  public static ScratchDisk create(String filesystem, Path folder) {
    Recipe recipe = recipe(filesystem);
    Path tool =
        HostCommands.find(recipe.tool())
            .orElseThrow(
                () ->
                    new BadInputException(
                        "--disk %s needs %s, which is missing. Install %s, or check the name."
                            .formatted(filesystem, recipe.tool(), recipe.debianPackage())));
    Path image = folder.resolve("disk.img").toAbsolutePath();
    try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
      file.setLength(0);
      file.setLength(SIZE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    List<String> command = new ArrayList<>(List.of(tool.toString()));
    if (!recipe.options().isEmpty()) {
      command.addAll(List.of(recipe.options().split(" ", -1)));
    }
    command.add(image.toString());
    HostCommands.Result result = HostCommands.run(command);
    if (result.status() != 0) {
      throw new BadInputException(
          "%s could not make the scratch disk. Mend what it says, or name another filesystem.\n%s"
              .formatted(recipe.tool(), result.output().strip()));
    }
    return new ScratchDisk(image, filesystem, recipe.modules());
  }

  private static Recipe recipe(String type) {
    String mkfs = "mkfs." + type;
    List<String> own = List.of(type);
    return switch (type) {
      case "ext2", "ext3", "ext4" ->
          new Recipe(mkfs, "e2fsprogs", "-q -F -E lazy_itable_init=0", List.of("ext4", type));
      case "btrfs" -> new Recipe(mkfs, "btrfs-progs", "-q -f", own);
      case "xfs" -> new Recipe(mkfs, "xfsprogs", "-q -f", own);
      case "jfs" -> new Recipe(mkfs, "jfsutils", "-q", own);
      case "reiserfs" -> new Recipe(mkfs, "reiserfsprogs", "-q -f -f", own);
      case "f2fs" -> new Recipe(mkfs, "f2fs-tools", "-q -f", own);
      case "nilfs2" -> new Recipe(mkfs, "nilfs-tools", "-q -f", own);
      case "gfs2" -> new Recipe(mkfs, "gfs2-utils", "-q -O -p lock_nolock", own);
      case "ocfs2" -> new Recipe(mkfs, "ocfs2-tools", "-q -F -M local", own);
      case "vfat", "msdos" -> new Recipe(mkfs, "dosfstools", "", withCharsets(type));
      case "exfat" -> new Recipe(mkfs, "exfatprogs", "", withCharsets(type));
      case "udf" -> new Recipe(mkfs, "udftools", "-b 512", withCharsets(type));
      case "hfsplus" -> new Recipe(mkfs, "hfsprogs", "", withCharsets(type));
      case "ntfs3" -> new Recipe("mkfs.ntfs", "ntfs-3g", "-q -F -Q", withCharsets(type));
      default -> new Recipe(mkfs, "the package that has it", "", own);
    };
  }

  /** The guest has no modprobe for the kernel to ask. */
  private static List<String> withCharsets(String type) {
    return List.of(type, "nls_cp437", "nls_ascii", "nls_iso8859_1", "nls_utf8");
  }
}
