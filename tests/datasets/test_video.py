import shutil

import numpy as np
import pytest
from PIL import Image
from support.photos import noise, portrait, write_video

from steadface.base import runtime
from steadface.base.errors import InputError
from steadface.datasets import video
from steadface.datasets.frames import read_frames
from steadface.datasets.video import is_video, track_faces
from steadface.samples import tracking

pytestmark = pytest.mark.usefixtures("detector")


def turning(identity, yaws=range(-24, 25, 8)):
    return [portrait(identity, 160, yaw=yaw)[0] for yaw in yaws]


def spans(tracks):
    return [(track.frames[0], track.frames[-1]) for track in tracks]


def assert_within(tracks, shots):
    assert len(tracks) == len(shots), spans(tracks)
    for track, shot in zip(tracks, shots, strict=True):
        assert set(track.frames) <= set(shot) and track.frames[0] == shot[0]
        assert track.canvases.shape == (len(track.frames), 250, 250, 3)


def test_a_cut_ends_a_track(tmp_path):
    tracks = track_faces(write_video(tmp_path / "a.mp4", turning(0) + turning(1) + turning(2)))
    assert_within(tracks, [range(7), range(7, 14), range(14, 21)])


def test_a_cut_to_another_complexion_in_the_same_pose_and_place(tmp_path):
    warmer = [(frame * (1, 0.85, 0.75)).astype(np.uint8) for frame in turning(1)[::-1]]
    tracks = track_faces(write_video(tmp_path / "a.mp4", turning(1) + warmer))
    assert_within(tracks, [range(7), range(7, 14)])


def test_a_loss_ends_a_track(tmp_path):
    frames = [*turning(1), np.full((160, 160, 3), 110, np.uint8), *turning(1)[::-1]]
    assert_within(track_faces(write_video(tmp_path / "a.mp4", frames)), [range(7), range(8, 15)])


def test_neighbours_keep_their_own_tracks(tmp_path):
    together = [np.hstack(two) for two in zip(turning(0), turning(1), strict=True)]
    tracks = track_faces(write_video(tmp_path / "both.mp4", together))
    alone = [track_faces(write_video(tmp_path / f"{n}.mp4", turning(n)))[0] for n in (0, 1)]
    assert len(tracks) == 2
    looks = [one.canvases[:, 60:200, 80:170].mean(axis=0) for one in alone]
    for person, track in enumerate(tracks):
        for canvas in track.canvases[:, 60:200, 80:170]:
            assert np.argmin([np.abs(canvas - look).mean() for look in looks]) == person


def test_near_duplicates_are_dropped_and_long_tracks_thinned(tmp_path, monkeypatch):
    frames = [frame for frame in turning(1) for _ in range(3)]
    (track,) = track_faces(write_video(tmp_path / "a.mp4", frames))
    assert len({number // 3 for number in track.frames}) == len(track.frames) >= 5
    monkeypatch.setattr(tracking, "MOST_VIEWS", 4)
    (track,) = track_faces(write_video(tmp_path / "b.mp4", turning(1)))
    assert len(track.frames) == 4 and track.frames[-1] - track.frames[0] >= 4


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_a_phones_rotation_tag(tmp_path, degrees, mirrored):
    upright = portrait(1, 160, yaw=24)[0][:, 16:144]
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -degrees // 90)
    path = write_video(tmp_path / "a.mov", [stored], rotation=degrees, mirrored=mirrored)
    (frame,) = read_frames(path)
    assert np.abs(frame.pixels.astype(int) - upright).mean() < 3


def test_a_variable_rate_is_sampled_by_time(tmp_path):
    times = [0, 10, 20, 70, 80, 900, 910, 2000]
    frames = read_frames(write_video(tmp_path / "a.mkv", turning(1, [0] * 8), times))
    assert [(frame.number, round(frame.seconds * 1000)) for frame in frames] == [
        (number, times[number]) for number in (0, 3, 5, 7)
    ]


def test_no_face_at_all(tmp_path):
    assert track_faces(write_video(tmp_path / "a.avi", [noise(0, (64, 64, 3))] * 3)) == []


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", None), ("a.mp4", {"movflags": "faststart"})]
)
def test_a_file_cut_short_gives_its_start(tmp_path, name, options):
    path = write_video(tmp_path / name, turning(1) + turning(0), options=options)
    whole = track_faces(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    cut = track_faces(path)
    assert np.array_equal(cut[0].canvases, whole[0].canvases) and spans(cut) != spans(whole)


def test_unreadable_files_are_refused(tmp_path):
    content = write_video(tmp_path / "whole.mp4", turning(1)).read_bytes()
    playlist = b"ffconcat version 1.0\nfile whole.mp4\n"
    for bad, cause in [(b"", "empty"), (content[:2000], "damaged"), (playlist, "not a video")]:
        (tmp_path / "bad.mp4").write_bytes(bad)
        with pytest.raises(InputError, match=rf"bad\.mp4: .*{cause}"):
            track_faces(tmp_path / "bad.mp4")


def test_tracks_are_cached_and_do_not_depend_on_threads(tmp_path, home, monkeypatch):
    path = write_video(tmp_path / "a.mp4", turning(1))
    with runtime.settings(jobs=1):
        (first,) = track_faces(path)
    max((home / "cache").glob("*/*"), key=lambda entry: entry.stat().st_size).unlink()
    with runtime.settings(jobs=3):
        assert np.array_equal(track_faces(path)[0].canvases, first.canvases)
    monkeypatch.setattr(video, "read_frames", None)
    (recalled,) = track_faces(shutil.copy(path, tmp_path / "copy.mp4"))
    assert np.array_equal(recalled.canvases, first.canvases) and recalled.frames == first.frames


def test_a_gif_is_a_video_only_if_it_moves(tmp_path):
    first, second = (Image.fromarray(noise(seed)) for seed in (0, 1))
    first.save(tmp_path / "still.gif")
    first.save(tmp_path / "moving.GIF", save_all=True, append_images=[second])
    names = "still.gif", "moving.GIF", "a.MOV", "a.jpg"
    assert [is_video(tmp_path / name) for name in names] == [False, True, True, False]


def test_a_real_head_that_turns_fast_stays_one_track(shared):
    assert spans(track_faces(shared / "data/videos/head-pose-female.gif")) == [(0, 22)]
