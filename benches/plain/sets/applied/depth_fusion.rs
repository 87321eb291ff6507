//! Merges a depth camera's frame into a robot's map of truncated signed distances.

use crate::sets::prelude::*;

inventory::submit!(Case::new(
    module_path!(),
    include_str!("depth_fusion.cu"),
    run
));

const WIDTH: usize = 640;
const HEIGHT: usize = 480;
/// How far from a surface distances are kept, in metres.
const TRUNCATION: f32 = 0.1;
const MAX_WEIGHT: f32 = 64.0;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Voxel {
    distance: f32,
    weight: f32,
}

#[device]
impl Voxel {
    /// A reading of zero means that the camera measured nothing.
    #[inline(always)]
    fn observe(&mut self, millimetres: u16, depth: f32) {
        let ahead = f32::from(millimetres) * 0.001 - depth;
        if millimetres != 0 && ahead > -TRUNCATION {
            let sum = self.distance * self.weight + ahead.min(TRUNCATION);
            self.distance = sum / (self.weight + 1.0);
            self.weight = (self.weight + 1.0).min(MAX_WEIGHT);
        }
    }
}

/// The row and the column of a point in homogeneous coordinates, if the camera sees it.
#[device]
#[inline(always)]
fn pixel(u: f32, v: f32, depth: f32) -> Option<[usize; 2]> {
    let (col, row) = (u / depth, v / depth);
    let is_inside = (0.0..WIDTH as f32).contains(&col) && (0.0..HEIGHT as f32).contains(&row);
    (depth > 0.0 && is_inside).then_some([row as usize, col as usize])
}

/// `camera` is the matrix of three rows that projects a voxel's indexes.
#[kernel]
fn depth_fusion(map: &mut View<Voxel, 3>, frame: &View<u16, 2>, camera: &[[f32; 4]]) {
    let at = global_index();
    let [z, y, x] = at.map(|it| it as f32);
    let project = |row: [f32; 4]| row[0] * x + row[1] * y + row[2] * z + row[3];
    let depth = project(camera[2]);
    if let Some(pixel) = pixel(project(camera[0]), project(camera[1]), depth) {
        map[at].observe(frame[pixel], depth);
    }
}

multiversion!(
    fn with_rayon(map: &mut [Voxel], frame: &[u16], camera: &[[f32; 4]], side: usize) {
        let camera: [[f32; 4]; 3] = camera.try_into().expect("a camera has three rows");
        let planes = map.par_chunks_mut(side * side).enumerate();
        planes.for_each(|(z, plane)| {
            for (y, line) in plane.chunks_mut(side).enumerate() {
                let start = camera.map(|row| row[1] * y as f32 + row[2] * z as f32 + row[3]);
                for (voxel, x) in line.iter_mut().zip(0i32..) {
                    let project = |row: usize| start[row] + camera[row][0] * x as f32;
                    let depth = project(2);
                    if let Some([row, col]) = pixel(project(0), project(1), depth) {
                        voxel.observe(frame[row * WIDTH + col], depth);
                    }
                }
            }
        })
    }
);

/// For a map of a 4 m cube, seen a little askew from 1.5 m before the middle of one face.
fn projection(side: usize) -> [[f32; 4]; 3] {
    let (step, focal, (sin, cos)) = (4.0 / side as f32, 525.0, 0.15f32.sin_cos());
    let right = [step * cos, 0.0, -step * sin, -2.0 * cos - 1.5 * sin];
    let down = [0.0, step, 0.0, -1.987];
    let forward = [step * sin, 0.0, step * cos, 1.5 * cos - 2.0 * sin];
    let in_pixels = |axis: [f32; 4], extent: usize| {
        [0, 1, 2, 3].map(|i| focal * axis[i] + 0.5 * extent as f32 * forward[i])
    };
    [in_pixels(right, WIDTH), in_pixels(down, HEIGHT), forward]
}

fn run(bench: &mut Bench) -> Result<()> {
    let side = bench.size(480, 240, 24);
    let map = bench.array([side; 3], |i| {
        let bits = mix(i as u32, 1);
        Voxel {
            distance: TRUNCATION * f32::from(bits as i16) / 32768.0,
            weight: (bits >> 26) as f32,
        }
    })?;
    // A slanted wall behind some boxes. One reading in 30 is missing.
    let frame = bench.array([HEIGHT, WIDTH], |i| {
        let (row, col, noise) = (i / WIDTH, i % WIDTH, mix(i as u32, 2));
        let is_box = mix((row / 80 * WIDTH + col / 80) as u32, 3).is_multiple_of(5);
        let surface = if is_box { 3000 + row } else { 4700 + col };
        if noise.is_multiple_of(30) {
            0
        } else {
            surface as u16 + (noise >> 28) as u16
        }
    })?;
    let camera = bench.array(3, |row| projection(side)[row])?;
    let args: Arguments = &[&OUTPUT, &frame, &camera, &side];
    let job = Job::new(map, |map, it| {
        it.launch(depth_fusion(map, &*frame, &*camera), [side; 3])
    })
    .rayon(|map, _| with_rayon(map, frame.host(), camera.host(), side))
    .plain(Peer::new("depth_fusion_plain", &[side; 3], TILE, args))
    // Rounding decides which pixel a few voxels fall in.
    .within(Tolerance::f32(3e-6, 0.0).except(3e-4));
    bench.run(job)
}
