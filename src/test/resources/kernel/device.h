// What the test modules share: /dev/NAME, with a fresh `struct state` for each open.
// A module defines that, init_state and run_command, and then includes this.
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>

static int device_open(struct inode *inode, struct file *file) {
    struct state *state = kzalloc(sizeof(*state), GFP_KERNEL);

    if (!state) return -ENOMEM;
    init_state(state);
    file->private_data = state;
    return 0;
}

static long device_ioctl(struct file *file, unsigned int request, unsigned long command) {
    return run_command(file->private_data, command);
}

static int device_release(struct inode *inode, struct file *file) {
#ifndef KEEPS_STATE
    kfree(file->private_data);
#endif
    return 0;
}

static const struct file_operations operations = {
    .owner = THIS_MODULE,
    .open = device_open,
    .unlocked_ioctl = device_ioctl,
    .release = device_release,
};

static struct miscdevice device = {
    .minor = MISC_DYNAMIC_MINOR,
    .name = KBUILD_MODNAME,
    .fops = &operations,
    .mode = 0666,
};

module_misc_device(device);
MODULE_DESCRIPTION("A device for Deadheat's tests");
MODULE_LICENSE("Apache-2.0");
