//! For a type that only wraps a device.

/// Implements [`Device`](crate::Device) by handing every call to the device that `$inner` names.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_device {
    ($wrapper:ty, |$this:ident| $inner:expr) => {
        const _: () = {
            use $crate::backend::{Dispatch, Handle, Kernel, Transfer};
            use $crate::{AnyDevice, Device, DeviceInfo, Priority, Result};

            #[inline]
            fn inner($this: &$wrapper) -> &(impl Device + ?Sized) {
                &$inner
            }

            // SAFETY: every method is the wrapped device's.
            unsafe impl Device for $wrapper {
                fn info(&self) -> &DeviceInfo {
                    inner(self).info()
                }

                fn to_any(&self) -> AnyDevice {
                    match (self as &dyn ::std::any::Any).downcast_ref::<AnyDevice>() {
                        Some(any) => any.clone(),
                        None => inner(self).to_any(),
                    }
                }

                fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
                    inner(self).allocate(bytes)
                }

                unsafe fn transfer(&self, stream: &Handle, transfer: Transfer<'_>) -> Result<()> {
                    // SAFETY: the caller's promise.
                    unsafe { inner(self).transfer(stream, transfer) }
                }

                fn compile(&self, kernel: &Kernel) -> Result<Handle> {
                    inner(self).compile(kernel)
                }

                unsafe fn launch(
                    &self,
                    stream: &Handle,
                    program: &Handle,
                    dispatch: &Dispatch<'_>,
                ) -> Result<()> {
                    // SAFETY: the caller's promise.
                    unsafe { inner(self).launch(stream, program, dispatch) }
                }

                fn create_stream(&self, priority: Priority) -> Result<Handle> {
                    inner(self).create_stream(priority)
                }

                fn finish(&self, stream: &Handle) -> Result<()> {
                    inner(self).finish(stream)
                }

                fn record(&self, stream: &Handle) -> Result<Handle> {
                    inner(self).record(stream)
                }

                fn wait(&self, stream: Option<&Handle>, event: &Handle) -> Result<()> {
                    inner(self).wait(stream, event)
                }

                fn elapsed(&self, start: &Handle, end: &Handle) -> Result<::std::time::Duration> {
                    inner(self).elapsed(start, end)
                }
            }
        };
    };
}
