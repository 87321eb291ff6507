//! For a type that only wraps a device.

/// Within an `unsafe impl Device`, hands all the work to the device that `$inner` names.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_work {
    (|$this:ident| $inner:expr) => {
        $crate::forward_work! { |$this| $inner;
            fn allocate(bytes: usize) -> Option<$crate::backend::Handle>;
            fn compile(kernel: &$crate::backend::Kernel) -> $crate::backend::Handle;
            fn create_stream(priority: $crate::Priority) -> $crate::backend::Handle;
            fn finish(stream: &$crate::backend::Handle) -> ();
            fn record(stream: &$crate::backend::Handle) -> $crate::backend::Handle;
            fn wait(stream: Option<&$crate::backend::Handle>, event: &$crate::backend::Handle) -> ();
            fn elapsed(start: &$crate::backend::Handle, end: &$crate::backend::Handle) -> ::std::time::Duration;
        }

        unsafe fn transfer(
            &self,
            stream: &$crate::backend::Handle,
            transfer: $crate::backend::Transfer<'_>,
        ) -> $crate::Result<()> {
            let $this = self;
            // SAFETY: the caller's promise.
            unsafe { $inner.transfer(stream, transfer) }
        }

        unsafe fn launch(
            &self,
            stream: &$crate::backend::Handle,
            program: &$crate::backend::Handle,
            dispatch: &$crate::backend::Dispatch<'_>,
        ) -> $crate::Result<()> {
            let $this = self;
            // SAFETY: the caller's promise.
            unsafe { $inner.launch(stream, program, dispatch) }
        }
    };
    (|$this:ident| $inner:expr; $(fn $method:ident($($name:ident: $ty:ty),*) -> $output:ty;)*) => {$(
        fn $method(&self, $($name: $ty),*) -> $crate::Result<$output> {
            let $this = self;
            $inner.$method($($name),*)
        }
    )*};
}

/// Makes a newtype the very device that it wraps.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_device {
    ($wrapper:ty, |$this:ident| $inner:expr) => {
        // SAFETY: every method is the wrapped device's.
        unsafe impl $crate::Device for $wrapper {
            fn info(&self) -> &$crate::DeviceInfo {
                let $this = self;
                $crate::Device::info(&$inner)
            }

            fn to_any(&self) -> $crate::AnyDevice {
                let $this = self;
                $crate::Device::to_any(&$inner)
            }

            $crate::forward_work!(|$this| $inner);
        }
    };
}
