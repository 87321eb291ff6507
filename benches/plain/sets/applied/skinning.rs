//! Poses the meshes of a crowd: each vertex moves with a blend of four bones.

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("skinning.cu"), run));

const BONES: usize = 60;
const VERTICES: usize = 15_000;

/// Three rows, each of a rotation and then a translation.
type Transform = [[f32; 4]; 3];

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
}

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Binding {
    bones: [u16; 4],
    weights: [f32; 4],
}

#[device]
#[inline(always)]
fn dot(row: &[f32; 4], [x, y, z]: [f32; 3]) -> f32 {
    row[0] * x + row[1] * y + row[2] * z
}

#[device]
#[inline(always)]
fn pose(vertex: &Vertex, binding: &Binding, bones: &[Transform]) -> Vertex {
    let mut blend: Transform = [[0.0; 4]; 3];
    for (&bone, &weight) in binding.bones.iter().zip(&binding.weights) {
        let bone = &bones[usize::from(bone)];
        for row in 0..3 {
            for col in 0..4 {
                blend[row][col] += weight * bone[row][col];
            }
        }
    }
    let (mut position, mut normal) = ([0.0; 3], [0.0; 3]);
    for (axis, row) in blend.iter().enumerate() {
        position[axis] = dot(row, vertex.position) + row[3];
        normal[axis] = dot(row, vertex.normal);
    }
    let [x, y, z] = normal;
    let scale = 1.0 / (x * x + y * y + z * z).sqrt();
    Vertex {
        position,
        normal: [x * scale, y * scale, z * scale],
    }
}

#[kernel]
fn skinning(posed: &mut [Vertex], rest: &[Vertex], bindings: &[Binding], bones: &[Transform]) {
    let i = global_id();
    posed[i] = pose(&rest[i], &bindings[i], bones);
}

multiversion!(
    fn with_rayon(
        posed: &mut [Vertex],
        rest: &[Vertex],
        bindings: &[Binding],
        bones: &[Transform],
    ) {
        let chunks = (
            posed.par_chunks_mut(CHUNK),
            rest.par_chunks(CHUNK),
            bindings.par_chunks(CHUNK),
        );
        chunks.into_par_iter().for_each(|(posed, rest, bindings)| {
            for ((posed, vertex), binding) in posed.iter_mut().zip(rest).zip(bindings) {
                *posed = pose(vertex, binding, bones);
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let n = bench.size(15_000_000, 3_600_000, 2000);
    let rest = bench.array(n, |i| {
        let position = [1, 2, 3].map(|seed| unit(i, seed) - 0.499);
        let length = position.iter().map(|it| it * it).sum::<f32>().sqrt();
        Vertex {
            position,
            normal: position.map(|it| it / length),
        }
    })?;
    // A mesh is listed limb by limb, so neighbours have much the same bones.
    let bindings = bench.array(n, |i| {
        let (first, limb) = (i / VERTICES * BONES, i % VERTICES * BONES / VERTICES);
        let near = mix(i as u32, 4)
            .to_le_bytes()
            .map(|it| limb + usize::from(it % 6));
        let shares = mix(i as u32, 5).to_le_bytes().map(|it| f32::from(it) + 1.0);
        let total: f32 = shares.iter().sum();
        Binding {
            bones: near.map(|bone| (first + bone % BONES) as u16),
            weights: shares.map(|share| share / total),
        }
    })?;
    let bones = bench.array(n.div_ceil(VERTICES) * BONES, |bone| {
        let [(s, c), (t, d)] = [6, 7].map(|seed| unit(bone, seed).sin_cos());
        let [x, y, z] = [8, 9, 10].map(|seed| unit(bone, seed));
        [[c, -s * d, s * t, x], [s, c * d, -c * t, y], [0.0, t, d, z]]
    })?;
    let args: Arguments = &[&OUTPUT, &rest, &bindings, &bones, &n];
    let job = Job::new(bench.zeros(n)?, |posed, it| {
        it.launch(skinning(posed, &*rest, &*bindings, &*bones), n)
    })
    .rayon(|posed, _| with_rayon(posed, rest.host(), bindings.host(), bones.host()))
    .plain(Peer::new("skinning_plain", &[n], LINE, args))
    .within(Tolerance::f32(0.0, 2e-6));
    bench.run(job)
}
