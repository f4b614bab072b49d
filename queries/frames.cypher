// The frames in which an action happens: a row for each tube of annotations.json
// $label: the class
MATCH (i:Instance {label: $label})
RETURN i.video AS video, i.rank AS instance, i.first_frame AS first_frame, i.last_frame AS last_frame,
       round(i.confidence, 4) AS confidence, i.pinned AS pinned
ORDER BY video, instance
