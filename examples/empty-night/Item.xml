<?xml version="1.0" encoding="UTF-8"?>
<!-- An extract that came out empty. -->
<ItemImport FillType="KillAndFill">
</ItemImport>
