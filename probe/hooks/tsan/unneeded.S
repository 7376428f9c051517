// The parts of the sanitizers' interface that have nothing to do here, so that a program links.
// Each takes any arguments, and returns 0 or null where a result is expected.
.macro unneeded names:vararg
.irp name, \names
    .globl \name
    .type \name, @function
\name:
.endr
.endm

.macro hooks names:vararg
.irp call, \names
    unneeded __sanitizer_syscall_pre_impl_\call, __sanitizer_syscall_post_impl_\call
.endr
.endm

.text
// Annotations that give no order and hide no race.
unneeded __tsan_mutex_create, __tsan_mutex_destroy, __tsan_check_no_mutexes_held
unneeded __tsan_set_fiber_name, __tsan_external_register_header, __tsan_external_assign_tag
unneeded __tsan_flush_memory, __tsan_java_init, __tsan_java_fini, __tsan_java_alloc
unneeded __tsan_java_free, __tsan_java_move, __tsan_java_find, __tsan_java_finalize
unneeded AnnotateRWLockCreate, AnnotateRWLockCreateStatic, AnnotateRWLockDestroy
unneeded AnnotateBarrierInit, AnnotateBarrierWaitBefore, AnnotateBarrierWaitAfter
unneeded AnnotateBarrierDestroy, AnnotateMutexIsNotPHB, AnnotateMutexIsUsedAsCondVar
unneeded AnnotatePCQCreate, AnnotatePCQDestroy, AnnotateTraceMemory, AnnotateFlushState
unneeded AnnotateNewMemory, AnnotateNoOp, AnnotateExpectRace, AnnotateFlushExpectedRaces
unneeded AnnotateEnableRaceDetection, AnnotateIgnoreSyncBegin, AnnotateIgnoreSyncEnd
unneeded AnnotatePublishMemoryRange, AnnotateUnpublishMemoryRange, AnnotateThreadName
unneeded AnnotateMemoryIsInitialized, AnnotateMemoryIsUninitialized

// Callbacks, which a program may call without having defined them.
unneeded __tsan_default_suppressions, __tsan_on_report, __tsan_test_only_on_fork
unneeded __tsan_symbolize_external, __tsan_symbolize_external_ex, __sanitizer_on_print
unneeded __sanitizer_weak_hook_memcmp, __sanitizer_weak_hook_memmem, __sanitizer_weak_hook_strcmp
unneeded __sanitizer_weak_hook_strncmp, __sanitizer_weak_hook_strcasecmp
unneeded __sanitizer_weak_hook_strncasecmp, __sanitizer_weak_hook_strstr
unneeded __sanitizer_weak_hook_strcasestr

// Reports are made outside the program, so it never has one to look at.
unneeded __tsan_get_current_report, __tsan_get_alloc_stack, __tsan_get_report_data
unneeded __tsan_get_report_loc, __tsan_get_report_loc_object_type, __tsan_get_report_mop
unneeded __tsan_get_report_mutex, __tsan_get_report_stack, __tsan_get_report_tag
unneeded __tsan_get_report_thread, __tsan_get_report_unique_tid

// Deadheat takes its coverage from the machine code.
unneeded __sanitizer_cov_8bit_counters_init, __sanitizer_cov_bool_flag_init
unneeded __sanitizer_cov_cfs_init, __sanitizer_cov_dump, __sanitizer_cov_load1
unneeded __sanitizer_cov_load16, __sanitizer_cov_load2, __sanitizer_cov_load4
unneeded __sanitizer_cov_load8, __sanitizer_cov_pcs_init, __sanitizer_cov_reset
unneeded __sanitizer_cov_store1, __sanitizer_cov_store16, __sanitizer_cov_store2
unneeded __sanitizer_cov_store4, __sanitizer_cov_store8, __sanitizer_cov_trace_cmp
unneeded __sanitizer_cov_trace_cmp1, __sanitizer_cov_trace_cmp2, __sanitizer_cov_trace_cmp4
unneeded __sanitizer_cov_trace_cmp8, __sanitizer_cov_trace_const_cmp1
unneeded __sanitizer_cov_trace_const_cmp2, __sanitizer_cov_trace_const_cmp4
unneeded __sanitizer_cov_trace_const_cmp8, __sanitizer_cov_trace_div4, __sanitizer_cov_trace_div8
unneeded __sanitizer_cov_trace_gep, __sanitizer_cov_trace_pc_guard
unneeded __sanitizer_cov_trace_pc_guard_init, __sanitizer_cov_trace_pc_indir
unneeded __sanitizer_cov_trace_switch, __sanitizer_dump_coverage
unneeded __sanitizer_dump_trace_pc_guard_coverage

// These serve only the sanitizers' own runtimes.
unneeded __sanitizer_annotate_contiguous_container
unneeded __sanitizer_annotate_double_ended_contiguous_container
unneeded __sanitizer_contiguous_container_find_bad_address, __sanitizer_print_memory_profile
unneeded __sanitizer_sandbox_on_notify, __sanitizer_get_dtls_size, __tsan_on_thread_idle
unneeded __sanitizer_purge_allocator

// <sanitizer/linux_syscall_hooks.h>: a program that makes raw system calls tells what each touches.
// That would only add accesses and orders, and a race is proved without either.
hooks accept, accept4, access, acct, add_key, adjtimex, alarm, bdflush, bind, brk, capget, capset
hooks chdir, chmod, chown, chroot, clock_adjtime, clock_getres, clock_gettime, clock_nanosleep
hooks clock_settime, close, connect, creat, delete_module, dup, dup2, dup3, epoll_create
hooks epoll_create1, epoll_ctl, epoll_pwait, epoll_pwait2, epoll_wait, eventfd, eventfd2, exit
hooks exit_group, faccessat, fchdir, fchmod, fchmodat, fchown, fchownat, fcntl, fcntl64
hooks fdatasync, fgetxattr, flistxattr, flock, fork, fremovexattr, fsetxattr, fstat, fstat64
hooks fstatat64, fstatfs, fstatfs64, fsync, ftruncate, futimesat, get_mempolicy, get_robust_list
hooks getcpu, getcwd, getdents, getdents64, getegid, geteuid, getgid, getgroups, gethostname
hooks getitimer, getpeername, getpgid, getpgrp, getpid, getppid, getpriority, getrandom
hooks getresgid, getresuid, getrlimit, getrusage, getsid, getsockname, getsockopt, gettid
hooks gettimeofday, getuid, getxattr, init_module, inotify_add_watch, inotify_init, inotify_init1
hooks inotify_rm_watch, io_cancel, io_destroy, io_getevents, io_setup, io_submit, ioctl, ioperm
hooks ioprio_get, ioprio_set, ipc, kexec_load, keyctl, kill, lchown, lgetxattr, link, linkat
hooks listen, listxattr, llistxattr, llseek, lookup_dcookie, lremovexattr, lseek, lsetxattr
hooks lstat, lstat64, madvise, mbind, migrate_pages, mincore, mkdir, mkdirat, mknod, mknodat
hooks mlock, mlockall, mmap_pgoff, mount, move_pages, mprotect, mq_getsetattr, mq_notify, mq_open
hooks mq_timedreceive, mq_timedsend, mq_unlink, mremap, msgctl, msgget, msgrcv, msgsnd, msync
hooks munlock, munlockall, munmap, name_to_handle_at, nanosleep, newfstat, newfstatat, newlstat
hooks newstat, newuname, ni_syscall, nice, old_getrlimit, old_mmap, old_readdir, old_select
hooks oldumount, olduname, open, open_by_handle_at, openat, pause, pciconfig_iobase
hooks pciconfig_read, pciconfig_write, perf_event_open, personality, pipe, pipe2, pivot_root
hooks poll, ppoll, pread64, preadv, prlimit64, process_vm_readv, process_vm_writev, pselect6
hooks ptrace, pwrite64, pwritev, quotactl, read, readlink, readlinkat, readv, reboot, recv
hooks recvfrom, recvmmsg, recvmsg, remap_file_pages, removexattr, rename, renameat, request_key
hooks restart_syscall, rmdir, rt_sigaction, rt_sigpending, rt_sigprocmask, rt_sigqueueinfo
hooks rt_sigtimedwait, rt_tgsigqueueinfo, sched_get_priority_max, sched_get_priority_min
hooks sched_getaffinity, sched_getparam, sched_getscheduler, sched_rr_get_interval
hooks sched_setaffinity, sched_setparam, sched_setscheduler, sched_yield, select, semctl, semget
hooks semop, semtimedop, send, sendfile, sendfile64, sendmmsg, sendmsg, sendto, set_mempolicy
hooks set_robust_list, set_tid_address, setdomainname, setfsgid, setfsuid, setgid, setgroups
hooks sethostname, setitimer, setns, setpgid, setpriority, setregid, setresgid, setresuid
hooks setreuid, setrlimit, setsid, setsockopt, settimeofday, setuid, setxattr, sgetmask, shmat
hooks shmctl, shmdt, shmget, shutdown, sigaction, sigaltstack, signal, signalfd, signalfd4
hooks sigpending, sigprocmask, socket, socketcall, socketpair, splice, spu_create, spu_run
hooks ssetmask, stat, stat64, statfs, statfs64, stime, swapoff, swapon, symlink, symlinkat, sync
hooks syncfs, sysctl, sysfs, sysinfo, syslog, tee, tgkill, time, timer_create, timer_delete
hooks timer_getoverrun, timer_gettime, timer_settime, timerfd_create, timerfd_gettime
hooks timerfd_settime, times, tkill, truncate, umask, umount, uname, unlink, unlinkat, unshare
hooks uselib, ustat, utime, utimensat, utimes, vfork, vhangup, vmsplice, wait4, waitid, waitpid
hooks write, writev
hooks copy_file_range, fchmodat2, futex, openat2
    xor %eax, %eax
    ret

.section .note.GNU-stack, "", @progbits
