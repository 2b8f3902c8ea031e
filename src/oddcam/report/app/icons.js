// Outlines on a grid of 24 by 24.

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

export const ICONS = {
  add: "M12 5v14M5 12h14",
  alerts: "M5 17h14l-1.5-2.5V10a5.5 5.5 0 0 0-11 0v4.5zM10 20.5h4",
  area: "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M9 9h6v6H9z",
  cameras: "M5 6h8a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V8a2 2 0 0 1 2-2zM15 10.5l6-3v9l-6-3",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  edit: "M4 20l1-4L16.5 4.5l3 3L8 19zM14 7l3 3",
  export: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  filters: "M4 7h16M7 12h10M10 17h4",
  keys: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14.5h8",
  learn: "M19.5 12a7.5 7.5 0 1 1-2.5-5.6M17.5 2.5v4.5H13",
  left: "M14.5 6l-6 6 6 6",
  less: "M5 12h14",
  logo: `${circle(12, 12, 9)}${circle(14, 10, 3)}`,
  normal: `${circle(12, 12, 8.5)}M8 12h8`,
  play: "M8 5.5v13l10.5-6.5z",
  remove: "M5 7h14M9.5 7V4h5v3M7 7l.8 13h8.4L17 7",
  review: "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 13.5H20V20h-6.5z",
  right: "M9.5 6l6 6-6 6",
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5L20 20`,
  signOut: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  similar: "M9 9h11v11H9zM15 5.5V4H4v11h1.5",
  star: "M12 3.5l2.6 5.5 6 .8-4.4 4.2 1.1 6-5.3-2.9L6.7 20l1.1-6-4.4-4.2 6-.8z",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.2h.01",
};
