// <sanitizer/linux_syscall_hooks.h>: a program that makes raw system calls tells what each touches.
// That would only add accesses and orders, and a race is proved without either.
.macro hooks names:vararg
.irp name, \names
    .globl __sanitizer_syscall_pre_impl_\name, __sanitizer_syscall_post_impl_\name
    .type __sanitizer_syscall_pre_impl_\name, @function
    .type __sanitizer_syscall_post_impl_\name, @function
__sanitizer_syscall_pre_impl_\name:
__sanitizer_syscall_post_impl_\name:
.endr
.endm

.text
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
    ret

.section .note.GNU-stack, "", @progbits
