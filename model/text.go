package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Printable makes text from a cluster safe to put on one line of a terminal.
// Line breaks and tabs become spaces. Other controls, including those that
// reorder text, and invalid bytes become U+FFFD, so that tampering stays visible.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\r', r == '\t', r == '\u2028', r == '\u2029':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return utf8.RuneError
		default:
			return r
		}
	}, text)
}

// Age is a duration in its largest one or two units, as in "41s" or "3h12m".
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	d = max(d, 0)
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}

// Duration is a configured length of time. Unlike [Age] it drops nothing, and it
// keeps to one unit where a person would have, as in "90s" or "5m".
func Duration(d time.Duration) string {
	switch {
	case d <= 0:
		return d.String()
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d%time.Second == 0 && d < time.Hour:
		return fmt.Sprintf("%ds", d/time.Second)
	default:
		return d.String()
	}
}

// ImageChange is the old and the new image of the containers that differ, as in
// "cart:1.8.2 → cart:1.9.0". If none differs, it is the images alone.
func (r *Release) ImageChange() string {
	before, after := r.Stable.Images, r.Canary.Images
	gone, added := without(before, after), without(after, before)
	switch {
	case len(before)+len(after) == 0:
		return ""
	case len(after) == 0:
		return listImages(before, shortImage)
	case len(before) == 0, len(gone)+len(added) == 0:
		return listImages(after, shortImage)
	}
	name := shortImage
	if listImages(gone, name) == listImages(added, name) {
		// Only the registry or the path differs, and that is worth seeing.
		name = func(image string) string { return image }
	}
	return listImages(gone, name) + " → " + listImages(added, name)
}

// BriefImageChange is like [Release.ImageChange], but names an image once if only its
// tag changes, as in "cart:1.8.2 → 1.9.0".
func (r *Release) BriefImageChange() string {
	gone, added := without(r.Stable.Images, r.Canary.Images), without(r.Canary.Images, r.Stable.Images)
	if len(gone) == 1 && len(added) == 1 {
		before, after := shortImage(gone[0]), shortImage(added[0])
		name, _, _ := strings.Cut(before, ":")
		if tag, sameName := strings.CutPrefix(after, name+":"); sameName && before != after {
			return before + " → " + tag
		}
	}
	return r.ImageChange()
}

func without(images, others []string) []string {
	return slices.DeleteFunc(slices.Clone(images), func(image string) bool { return slices.Contains(others, image) })
}

func listImages(images []string, name func(string) string) string {
	if len(images) == 0 {
		return "none"
	}
	names := make([]string, len(images))
	for i, image := range images {
		names[i] = name(image)
	}
	return strings.Join(names, ", ")
}

// shortImage drops an image's registry and path, and most of its digest.
func shortImage(image string) string {
	image = image[strings.LastIndexByte(image, '/')+1:]
	if name, digest, pinned := strings.Cut(image, "@sha256:"); pinned {
		return name + "@" + digest[:min(len(digest), revisionLength)]
	}
	return image
}
